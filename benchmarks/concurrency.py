"""Many clients at once, nine reads to one write, while the worker consolidates.

    python -m benchmarks.concurrency FILE [--clients 32] [--seconds 20]

FILE is LoCoMo's. The second run adds a client that sends large writes without pause.
"""

import argparse
import asyncio
import random
import statistics
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import count, islice
from pathlib import Path

from benchmarks import datasets
from benchmarks.scale import SMALL, load, memories
from benchmarks.service import ToolError, running_stash

NAMESPACE = "/shared"


async def run(service, items, queries, clients, seconds, large_writes):
    times = defaultdict(list)

    async def call(tools, tool, **arguments):
        began = time.perf_counter()
        try:
            await tools.call(tool, **arguments)
        except ToolError:
            tool = "errors"
        times[tool].append(time.perf_counter() - began)

    async def client(number, tools):
        chance = random.Random(number)
        for turn in count(number):
            if time.perf_counter() > end:
                return
            if turn % 10:
                await call(tools, "recall", query=chance.choice(queries), namespaces=NAMESPACE)
            else:
                await call(tools, "remember", namespace=NAMESPACE, **next(items))

    async def loader(tools):
        while large_writes and time.perf_counter() < end:
            batch = list(islice(items, 1000))
            await call(tools, "remember_many", items=batch, namespace=NAMESPACE)

    async with AsyncExitStack() as stack:
        first, *rest = [await stack.enter_async_context(service.mcp()) for _ in range(clients + 1)]
        end = time.perf_counter() + seconds
        await asyncio.gather(loader(first), *map(client, count(), rest))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, metavar="FILE")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()
    conversations = datasets.locomo(arguments.locomo)
    queries = [question.text for each in conversations for question in each.questions]
    items = memories(conversations)

    print("| Large writes | Calls a second | Errors | Recall p50, p99, ms | Write p50, p99, ms |")
    print("|---|---|---|---|---|")
    with running_stash(consolidation_interval="1s") as service:
        load(service, items, NAMESPACE, SMALL)
        for large in (False, True):
            clients, seconds = arguments.clients, arguments.seconds
            times = asyncio.run(run(service, items, queries, clients, seconds, large))
            rate = (len(times["recall"]) + len(times["remember"])) / seconds
            spreads = (statistics.quantiles(times[tool], n=100) for tool in ("recall", "remember"))
            shown = " | ".join(f"{1000 * each[49]:.0f}, {1000 * each[98]:.0f}" for each in spreads)
            print(
                f"| {len(times['remember_many'])} | {rate:.0f} | {len(times['errors'])} | {shown} |"
            )


if __name__ == "__main__":
    main()
