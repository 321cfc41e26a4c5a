"""No operation or stage does work on the event loop that grows with an episode.

Work is counted in function calls, so the result does not depend on the machine or its load.
"""

import asyncio
import os
import sys
from collections import Counter
from inspect import CO_COROUTINE
from pathlib import Path

import pytest

from benchmarks.large_episodes import SIZES, walk
from stash.dispatch.registry import operations
from tests.support.consolidation import drain

# In one turn of the loop. This many take some tens of milliseconds.
MOST_CALLS = 100_000
SAMPLED = 10_000
ROOT = Path(__file__).parents[2]


def place(frame):
    """Name the innermost coroutine of Stash's, which is what should hand the work to a thread."""
    while frame:
        file, is_coroutine = Path(frame.f_code.co_filename), frame.f_code.co_flags & CO_COROUTINE
        if is_coroutine and file.is_relative_to(ROOT) and "site-packages" not in file.parts:
            return f"{file.relative_to(ROOT)}:{frame.f_lineno}"
        frame = frame.f_back
    return None


@pytest.fixture
def long_turns(monkeypatch):
    """The most calls in one turn of the loop, by the place that made most of them."""
    operations()  # Importing them is work too, but a server does it once.
    found, run = Counter(), asyncio.Handle._run

    def counted(handle):
        calls, places = 0, Counter()

        def count(frame, event, _):
            nonlocal calls
            if event in ("call", "c_call") and not (calls := calls + 1) % SAMPLED:
                places[place(frame)] += 1

        sys.setprofile(count)
        try:
            run(handle)
        finally:
            sys.setprofile(None)
        if calls > MOST_CALLS:
            [(busiest, _)] = places.most_common(1)
            found[busiest] = max(found[busiest], calls)

    monkeypatch.setattr(asyncio.Handle, "_run", counted)
    return found


async def test_the_count_notices_work_on_the_loop(long_turns):
    await asyncio.sleep(0)
    for _ in range(2 * MOST_CALLS):
        len(())
    await asyncio.sleep(0)
    assert list(long_turns) != []


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("size", SIZES)
async def test_every_operation_and_stage_leaves_the_loop_free(stash, long_turns, size):
    has_time = bool(os.environ.get("LARGE_EPISODES"))
    if size > SIZES[0] and not has_time:
        pytest.skip("Reading 1 MB takes minutes. Set LARGE_EPISODES=1")

    async def timed(label, work):
        return await work

    async def consolidate():
        summary = await drain(stash)
        assert (summary["pending"], summary["parked"], summary["errors"]) == (0, 0, [])

    await walk(stash.call, timed, consolidate, size, reread=has_time)
    assert dict(long_turns) == {}
