"""What a judge is shown of two notes, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from stash.domain.records import Source
from stash.domain.updates import Status


class Excerpt(NamedTuple):
    """A passage of an episode."""

    id: int
    start: int
    text: str
    occurred_at: datetime
    speaker: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    old: Excerpt
    new: Excerpt
    # No other note is as like the newer one.
    is_nearest: bool = False
    # The update in which a rule has related the two, if one has.
    nomination_id: int | None = None


class Outdating(NamedTuple):
    comparison: Comparison
    old: Source
    new: Source
    status: Status
    confidence: float | None = None


class Compared(NamedTuple):
    findings: Sequence[Outdating]
    origin: str
    unanswered: Sequence[Comparison] = ()
