"""Progress on standard error: a bar on a terminal, and otherwise a line now and then."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from stash.transfer.progress import Progress

# A server says nothing while it writes a pack or rolls an import back.
PATIENCE_SECONDS = 3600

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(console=console, transient=True) as bars:
        tasks: dict[str, rich.progress.TaskID] = {}

        def update(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step, total=total or None)
            bars.update(tasks[step], completed=done)

        yield update


class _Lines:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, step: str, done: int, total: int) -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            click.echo(f"{step}: {done / total:.0%}" if total else f"{step}: {done:,}", err=True)
