"""A provider that failed once in a run is not called again until the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from stash.domain.errors import StashError


class Outage:
    """Shared by a worker's namespaces, so that an outage costs a few calls, not a few each."""

    def __init__(self, *kinds: type[StashError]) -> None:
        self._kinds = kinds
        self._latest: tuple[datetime, StashError] | None = None

    @contextmanager
    def watch(self, run: datetime) -> Iterator[None]:
        """`run` is when the run was wanted."""
        if self._latest and run <= self._latest[0]:
            raise self._latest[1].with_traceback(None)
        try:
            yield
        except self._kinds as error:
            self._latest = (run, error)
            raise
