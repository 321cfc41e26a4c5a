"""What every kind of record has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Kind(StrEnum):
    EPISODE = "episode"
    FACT = "fact"
    CLAIM = "claim"
    RELATIONSHIP = "relationship"
    CONTRADICTION = "contradiction"
    CAUSAL_LINK = "causal_link"
    LINK = "link"
    PATTERN = "pattern"
    HYPOTHESIS = "hypothesis"
    GOAL = "goal"
    FAILURE = "failure"
    NOTE = "note"
    SUMMARY = "summary"
    UPDATE = "update"
    STANDING = "standing"


# The origin of what a caller stated, as opposed to what a reasoner derived.
ASSERTED = "asserted"


@dataclass(frozen=True, slots=True)
class Source:
    """A record that another rests on, with the words that support it."""

    id: int
    quote: str | None = None
    # Where the quote begins in the source's text, in characters from 0.
    start: int | None = None


@dataclass(frozen=True, slots=True)
class NewRecord:
    kind: Kind
    content: str
    status: str = "current"
    confidence: float | None = None
    occurred_at: datetime | None = None
    expires_at: datetime | None = None
    origin: str = ASSERTED
    sources: Sequence[Source] = ()


@dataclass(frozen=True, slots=True)
class Record:
    id: int
    namespace_id: int
    namespace: str
    kind: Kind
    content: str
    status: str
    confidence: float | None
    origin: str
    occurred_at: datetime
    valid_until: datetime | None
    superseded_by: int | None
    expires_at: datetime | None
    created_at: datetime
