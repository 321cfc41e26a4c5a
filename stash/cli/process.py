"""What every command that opens the database does: settings, logs, the event loop and signals."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar

from stash.cli.worker_process import OnDemandWorker
from stash.home import load_environment
from stash.logs import configure_logging
from stash.runtime import Runtime, open_runtime
from stash.settings import read_settings

if sys.platform == "win32":
    # Its event loop takes no signal handlers. There, asyncio.run cancels the work on Ctrl-C.
    _run_loop, _SIGNALS = asyncio.run, ()
else:
    import uvloop

    _run_loop, _SIGNALS = uvloop.run, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

Result = TypeVar("Result")


def run(work: Callable[[Runtime], Awaitable[Result]], *, service: bool = False) -> Result:
    """A signal cancels the work and lets it clean up. For a service, that is a normal exit."""
    load_environment()
    settings = read_settings()
    configure_logging(settings)
    signals: list[int] = []

    async def until_signalled() -> Result:
        task = asyncio.current_task()
        assert task is not None

        def stop(number: int) -> None:
            # A second cancellation would cut the clean-up short.
            if not signals:
                task.cancel()
            signals.append(number)

        for number in _SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN or number != signal.SIGHUP:
                asyncio.get_running_loop().add_signal_handler(number, stop, number)
        async with open_runtime(settings, OnDemandWorker(settings).start) as runtime:
            # The collector would otherwise keep walking the modules and each batch's rows.
            gc.freeze()
            gc.set_threshold(10_000)
            return await work(runtime)

    try:
        return _run_loop(until_signalled())
    except asyncio.CancelledError:
        raise SystemExit(0 if service else 128 + signals[0]) from None
