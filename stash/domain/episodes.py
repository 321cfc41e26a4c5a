"""An episode on its way in."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Claim:
    """A statement that the caller read from an episode; the worker checks it."""

    entity: str
    property: str
    value: str
    exclusive: bool | None = None
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class NewEpisode:
    content: str
    occurred_at: datetime | None = None
    speaker: str | None = None
    role: str | None = None
    session: str | None = None
    source: str | None = None
    tags: Sequence[str] = ()
    ref: str | None = None
    expires_at: datetime | None = None
    claims: Sequence[Claim] = ()
