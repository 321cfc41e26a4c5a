"""Keeps a worker running beside the server, as a process of its own."""

import asyncio
import logging
import subprocess
import sys
import time
from contextlib import suppress

from stash.cli.worker_process import WORKER

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 4
_LONGEST_PAUSE_SECONDS = 30


async def supervise_worker() -> None:
    """Runs until cancelled. The worker exits when its input closes, so it never outlives us."""
    pause = 0.5
    while True:
        started = time.monotonic()
        worker = await asyncio.create_subprocess_exec(
            *WORKER, stdin=subprocess.PIPE, stdout=sys.stderr
        )
        try:
            status = await worker.wait()
        finally:
            await _stop(worker)
        was_healthy = time.monotonic() - started > _LONGEST_PAUSE_SECONDS
        pause = 1 if was_healthy else min(2 * pause, _LONGEST_PAUSE_SECONDS)
        logger.error("The worker exited with status %s; it restarts in %d s.", status, pause)
        await asyncio.sleep(pause)


async def _stop(worker: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        worker.terminate()
        try:
            await asyncio.wait_for(worker.wait(), _GRACE_SECONDS)
        except TimeoutError:
            worker.kill()
            await worker.wait()
