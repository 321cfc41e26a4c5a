"""What a search may be narrowed by, and how much it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any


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
    include_history: bool = False
    rerank: bool = False
    # Score every passage in scope, however many: the yardstick for the indexes.
    exact: bool = False

    @property
    def labels(self) -> list[str]:
        """As `stash.facets` writes them. A passage must have all."""
        named = {"speaker": self.speaker, "session": self.session, "source": self.source}
        labels = [f" {name} {value}" for name, value in named.items() if value is not None]
        return labels + [f" tag {tag}" for tag in self.tags or ()]

    @property
    def is_narrowed(self) -> bool:
        """Whether only episodes with certain labels or metadata are wanted."""
        return bool(self.labels or self.metadata)

    @property
    def latest(self) -> datetime | None:
        return min(filter(None, (self.until, self.as_of)), default=None)

    def spans(self, moment: datetime) -> bool:
        return (self.since or moment) <= moment <= (self.latest or moment)
