"""An episode on its way in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from stash.domain import limits
from stash.domain.credentials import mask, sanitise
from stash.domain.errors import InvalidInputError
from stash.domain.text import clean_text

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


@lru_cache(maxsize=256)
def admit_label(name: str, text: str) -> str:
    """Check, clean and mask a label from a file, in which most labels come over and over."""
    limits.check_size(name, text, limits.LABEL_BYTES)
    # Masked as a ref is, so that different labels stay different.
    return mask(clean_text(text), "ref")


def admit(episode: NewEpisode) -> NewEpisode:
    """Hold an episode from a file to the limits, cleaning and masking that a call gets."""
    limits.check_size("content", episode.content, limits.EPISODE_BYTES)
    fields: dict[str, Any] = {"tags": [admit_label("tags", tag) for tag in episode.tags]}
    for name in ("speaker", "role", "session", "source", "ref"):
        if label := getattr(episode, name):
            fields[name] = admit_label(name, label)
    if episode.metadata:
        check_metadata(episode.metadata)
        fields["metadata"] = sanitise(episode.metadata)
    if not episode.claims:
        return replace(episode, content=sanitise(episode.content), **fields)
    # Together, so that a claim which repeats a masked secret is dropped.
    said: Any = sanitise({"content": episode.content, "claims": list(map(asdict, episode.claims))})
    claims = [Claim(**claim) for claim in said["claims"]]
    return replace(episode, content=said["content"], claims=claims, **fields)
