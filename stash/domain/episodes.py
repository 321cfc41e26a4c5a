"""An episode on its way in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any

from stash.domain import limits
from stash.domain.credentials import sanitise
from stash.domain.errors import InvalidInputError

METADATA_BYTES = 4 * limits.KB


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
    metadata: Mapping[str, Any] | None = None
    # Minutes east of UTC, for an `occurred_at` that no longer has the caller's own offset.
    utc_offset: int | None = None

    @property
    def minutes_east(self) -> int | None:
        """The offset of the caller's clock. UTC says nothing, as programs send it from anywhere."""
        offset = self.occurred_at.utcoffset() if self.occurred_at else None
        return offset // timedelta(minutes=1) if offset else self.utc_offset


def check_metadata(metadata: Mapping[str, Any]) -> None:
    """Refuse metadata that is too large, or that JSON cannot hold."""
    try:
        text = json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError):
        raise InvalidInputError(
            "metadata may hold only text, finite numbers, booleans, lists and objects."
        ) from None
    limits.check_size("metadata", text, METADATA_BYTES)


def admit(episode: NewEpisode) -> NewEpisode:
    """Hold an episode from a file to the limits, cleaning and masking that a call gets."""
    limits.check_size("content", episode.content, limits.EPISODE_BYTES)
    for name in ("speaker", "role", "session", "source", "ref"):
        limits.check_size(name, getattr(episode, name) or "", limits.LABEL_BYTES)
    for tag in episode.tags:
        limits.check_size("tags", tag, limits.LABEL_BYTES)
    check_metadata(episode.metadata or {})
    claims = [Claim(**sanitise(asdict(claim))) for claim in episode.claims]
    fields = sanitise({**asdict(episode), "tags": list(episode.tags), "claims": []})
    return NewEpisode(**{**fields, "claims": claims})
