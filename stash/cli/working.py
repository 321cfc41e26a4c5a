"""The worker as a process: its probes, and its tie to a parent."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import AsyncExitStack
from datetime import timedelta

from stash.cli.process import run
from stash.runtime import Runtime
from stash_worker.worker import open_worker

logger = logging.getLogger(__name__)


def work(
    paths: Sequence[str],
    interval: timedelta | None,
    probes: tuple[str, int] | None,
    *,
    supervised: bool,
    until_idle: bool,
) -> None:
    if supervised:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    if probes:
        # Only here, so that a worker without a port goes without the server's libraries.
        from stash.server.listener import bind, listening
        from stash.server.probes import probe_app

        bound = bind(*probes, "--http-port (0 for none)")

    async def serve(runtime: Runtime) -> None:
        async with AsyncExitStack() as stack:
            worker = await stack.enter_async_context(open_worker(runtime, paths))
            if until_idle:
                await worker.drain()
                return
            if probes:
                await stack.enter_async_context(listening(probe_app(runtime), bound))
                await runtime.index.load()
            period = interval or runtime.settings.consolidation_interval
            logger.info("The worker consolidates every %g s.", period.total_seconds())
            await worker.serve(period)

    run(serve, service=True)


def _stop_with_parent() -> None:
    """However the parent ends, its end of the pipe closes."""
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
