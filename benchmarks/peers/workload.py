"""The work that every system gets. Standard library only, because Mem0's environment runs it."""

import asyncio
import itertools
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from statistics import fmean, median

from benchmarks.datasets import Conversation, evidence_recall

CLIENTS = 32
READS_PER_WRITE = 9
# For what a system goes on doing after it says that it is ready.
SETTLE_SECONDS = 5


@dataclass
class Job:
    sets: dict[str, list[Conversation]]
    load_seconds: float


@dataclass
class Searching:
    latency_ms: float = 0
    recall: dict[str, float] = field(default_factory=dict)


@dataclass
class Figures:
    ready_seconds: float = 0
    memory_mb: float = 0
    write_ms: float = 0
    bulk_per_second: float = 0
    calls_per_second: float = 0
    errors: int = 0
    configurations: dict[str, Searching] = field(default_factory=dict)


async def timed(work):
    started = time.perf_counter()
    return await work, (time.perf_counter() - started) * 1000


async def measure(system, job: Job) -> Figures:
    """`system` has `configurations` (the quickest first), `configure`, `client`, and
    `background`, which is the work that it does beside many clients.

    A client has `write`, `load` and `search`; the last gives refs, best first.
    """
    figures = Figures()
    first, *others = job.sets["LoCoMo"]
    async with system.client() as client:
        await client.load("warm-up", first.turns[:10])
        await asyncio.sleep(SETTLE_SECONDS)
        times = [(await timed(client.write(first.name, turn)))[1] for turn in first.turns]
        figures.write_ms = median(times)
        times = [(await timed(client.load(each.name, each.turns)))[1] for each in others]
        figures.bulk_per_second = 1000 * sum(len(each.turns) for each in others) / sum(times)
        for name, conversations in job.sets.items():
            for conversation in conversations if name != "LoCoMo" else ():
                await client.load(conversation.name, conversation.turns)
        for configuration in system.configurations:
            print(f"  asking: {configuration}", file=sys.stderr)
            await system.configure(configuration)
            figures.configurations[configuration] = await _ask(client, job)
    await system.configure(system.configurations[0])
    figures.calls_per_second, figures.errors = await _crowd(system, first, others[0], job)
    return figures


async def _ask(client, job: Job) -> Searching:
    searching, times = Searching(), []
    await client.search("warm-up", "What happened yesterday?")
    for name, conversations in job.sets.items():
        scores = []
        for conversation in conversations:
            for question in conversation.questions:
                refs, took = await timed(client.search(conversation.name, question.text))
                scores.append(evidence_recall(question.evidence, refs))
                times += [took] if name == "LoCoMo" else []
        searching.recall[name] = fmean(scores)
    searching.latency_ms = median(times)
    return searching


async def _crowd(system, asked: Conversation, written: Conversation, job: Job):
    """Calls a second, and errors, with many clients at once."""
    numbers, errors = itertools.count(), []

    async def keep_calling(client, deadline):
        while time.monotonic() < deadline:
            number = next(numbers)
            try:
                if number % (READS_PER_WRITE + 1):
                    question = asked.questions[number % len(asked.questions)]
                    # The number keeps any cache of whole queries out of the figure.
                    await client.search(asked.name, f"{question.text} ({number})")
                else:
                    turn = written.turns[number % len(written.turns)]
                    await client.write(asked.name, replace(turn, ref=f"n{number}"))
            except Exception as error:
                errors.append(error)

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(system.client()) for _ in range(CLIENTS)]
        deadline = time.monotonic() + job.load_seconds
        stack.callback(asyncio.create_task(system.background()).cancel)
        _, took = await timed(asyncio.gather(*(keep_calling(each, deadline) for each in clients)))
    return 1000 * (next(numbers) - len(errors)) / took, len(errors)
