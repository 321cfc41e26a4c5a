"""What a search may be narrowed by, and how much it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stash.domain.records import Kind


@dataclass(frozen=True, slots=True)
class Options:
    limit: int = 10
    max_tokens: int = 4000
    min_score: float = 0.0
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    speaker: str | None = None
    session: str | None = None
    source: str | None = None
    tags: Sequence[str] | None = None
    metadata: Mapping[str, Any] | None = None
    types: Sequence[str] | None = None
    timezone: str | None = None
    include_history: bool = False
    rerank: bool = False
    # Score every passage in scope, however many: the yardstick for the indexes.
    exact: bool = False

    @property
    def is_narrowed(self) -> bool:
        """Whether only episodes with certain labels or metadata are wanted."""
        return any((self.speaker, self.session, self.source, self.tags, self.metadata))

    @property
    def searched_kinds(self) -> Sequence[str] | None:
        """Only episodes have labels, so facts with a label are found through their episodes."""
        if self.types and self.is_narrowed and Kind.FACT in self.types:
            return [Kind.EPISODE]
        return self.types or None

    def shows(self, kind: str) -> bool:
        return not self.types or kind in self.types

    @property
    def latest(self) -> datetime | None:
        return min(filter(None, (self.until, self.as_of)), default=None)

    def spans(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.latest or moment)
