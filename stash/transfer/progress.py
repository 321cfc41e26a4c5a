"""Long work that says how far it is, and that other callers need not wait for."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from stash.domain.limits import MB

Result = TypeVar("Result")

# Called with a step's name, how much of it is done, and how much there is (0 if unknown).
Progress = Callable[[str, int, int], None]

BATCH_ITEMS = 500
BATCH_BYTES = 1 * MB


def silent(step: str, done: int, total: int) -> None:
    """For callers that only want the result."""


async def in_thread(work: Callable[[Progress], Result], progress: Progress) -> Result:
    """If the caller is cancelled, the work stops when it next reports."""
    cancelled = threading.Event()

    def report(step: str, done: int, total: int) -> None:
        if cancelled.is_set():
            raise asyncio.CancelledError
        progress(step, done, total)

    try:
        return await asyncio.to_thread(work, report)
    finally:
        cancelled.set()


async def in_batches(
    items: Iterator[Result], size_of: Callable[[Result], int]
) -> AsyncIterator[list[Result]]:
    """Take items in a thread, which makes the next batch while the caller stores this one."""

    def take() -> list[Result]:
        batch, size = [], 0
        for item in items:
            batch.append(item)
            size += size_of(item)
            if len(batch) == BATCH_ITEMS or size >= BATCH_BYTES:
                break
        return batch

    thread = ThreadPoolExecutor(1, "import")
    try:
        ahead = thread.submit(take)
        while batch := await asyncio.wrap_future(ahead):
            ahead = thread.submit(take)
            yield batch
    finally:
        thread.shutdown(wait=False)
