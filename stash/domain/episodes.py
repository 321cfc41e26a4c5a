"""An episode on its way in."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from stash.domain import limits
from stash.domain.credentials import sanitise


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


def admit(episode: NewEpisode) -> NewEpisode:
    """Hold an episode from a file to the limits, cleaning and masking that a call gets."""
    limits.check_size("content", episode.content, limits.EPISODE_BYTES)
    for name in ("speaker", "role", "session", "source", "ref"):
        limits.check_size(name, getattr(episode, name) or "", limits.LABEL_BYTES)
    for tag in episode.tags:
        limits.check_size("tags", tag, limits.LABEL_BYTES)
    claims = [Claim(**sanitise(asdict(claim))) for claim in episode.claims]
    fields = sanitise({**asdict(episode), "tags": list(episode.tags), "claims": []})
    return NewEpisode(**{**fields, "claims": claims})
