"""Memory over many calls, beside idle streams and clients that vanish, and the disk that they take.

python -m benchmarks.soak [--calls 100000] [--idle-minutes 10]
"""

import argparse
import asyncio
import itertools
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import psycopg

from benchmarks.service import running_stash
from benchmarks.sse_clients import Stream
from stash.database.local.sharing import local_server
from stash.home import cache_folder

IDLE_STREAMS = 200
REPORTS = 10
NAMESPACES = 20
VANISH_EVERY = 100
SYLLABLES = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]
SENTENCES = (
    "{0} lives in {1} and works at {2}.",
    "The {1} deploy failed because {0} ran out of memory on {2}.",
    "We talked with {0} about moving {1} to {2} this quarter, if the budget allows.",
)


def calls(seed=0):
    """Three writes, five recalls, a page and a refused call in every ten. Few texts repeat."""
    chance = random.Random(seed)

    def name():
        return "".join(chance.choices(SYLLABLES, k=3)).title()

    while True:
        namespace = f"/soak/{chance.randrange(NAMESPACES)}"
        for sentence in SENTENCES:
            content = sentence.format(name(), name(), name())
            yield "remember", {"content": content, "namespace": namespace}
        for _ in range(5):
            yield "recall", {"query": f"Where does {name()} work?", "namespaces": namespace}
        yield "query_facts", {"namespaces": namespace, "limit": 10}
        yield "explain", {"id": 10**15}


def megabytes(process):
    return f"{process.memory_info().rss / 1e6:.0f}"


async def soak(service, total):
    server = psutil.Process(service.process.pid)
    print("| Calls | Server MB | Worker MB | Server's open files |\n|---:|---:|---:|---:|")
    async with service.mcp("sse") as sse, service.mcp("http") as http:
        for done, (tool, arguments) in enumerate(itertools.islice(calls(), total), 1):
            if done % VANISH_EVERY == 1:
                stream = Stream(service)
                stream.send("tools/call", name=tool, arguments=arguments)
                stream.vanish()
                continue
            if done % 3:
                result = await (sse, http)[done % 3 - 1].client.call_tool(tool, arguments)
                failed = bool(result.is_error)
            else:
                failed = not service.post(tool, **arguments).is_success
            assert failed == (tool == "explain"), f"call {done}, to {tool}"
            if done % (total // REPORTS) == 0:
                [worker] = server.children()
                row = (f"{done:,}", megabytes(server), megabytes(worker), str(server.num_fds()))
                print(f"| {' | '.join(row)} |", flush=True)


def report_disk(dsn):
    with psycopg.connect(dsn) as connection:
        episodes, size = connection.execute(
            "SELECT (SELECT count(*) FROM stash.episodes), sum(pg_total_relation_size(oid))"
            " FROM pg_class WHERE relnamespace = 'stash'::regnamespace AND relkind = 'r'"
        ).fetchone()
    print(f"{episodes:,} episodes and all that came of them: {size / episodes:,.0f} bytes each.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--idle-minutes", type=float, default=10)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        dsn = stack.enter_context(local_server(home, cache_folder()))
        service = stack.enter_context(running_stash(postgres_dsn=dsn, consolidation_interval="10s"))
        idle = [stack.enter_context(Stream(service)) for _ in range(IDLE_STREAMS)]
        idle_until = time.monotonic() + 60 * options.idle_minutes
        asyncio.run(soak(service, options.calls))
        time.sleep(max(0, idle_until - time.monotonic()))
        answered = sum(not stream.call("list_goals").get("isError") for stream in idle)
        print(f"\n{answered} of {len(idle)} streams answered after idling throughout.")
        service.consolidate()
        report_disk(dsn)


if __name__ == "__main__":
    main()
