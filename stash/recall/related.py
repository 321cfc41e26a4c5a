"""Finds the stored notes that an episode may be about, from vectors that are there already."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from stash.database.queries import Connection, Row
from stash.domain.roles import is_trusted
from stash.recall.likeness import NEAR, likeness

# So many of the nearest passages by cosine are compared word by word.
_COMPARED = 12
_COLUMNS = ("id", "start", "text", "at", "speaker", "superseded")


class Related(NamedTuple):
    """A passage of another episode."""

    id: int
    start: int
    text: str
    occurred_at: datetime
    speaker: str | None
    superseded: list[str]
    likeness: float


async def fetch(
    connection: Connection, namespace_id: int, ids: Sequence[int], passages: int
) -> list[Row]:
    """What `rank` needs for the first `passages` passages of each of these episodes."""
    return await connection.rows(
        "updates.related", namespace_id=namespace_id, ids=ids, passages=passages, most=_COMPARED
    )


def rank(rows: Sequence[Row], *, older: bool = True) -> dict[tuple[int, int], list[Related]]:
    """By episode and start of passage, the older or newer notes near it, nearest first."""
    by_passage: dict[tuple[int, int], list[Row]] = defaultdict(list)
    for row in rows:
        if row["is_older"] == older and is_trusted(row["other_role"]):
            by_passage[row["id"], row["start"]].append(row)
    return {passage: _nearest_first(others) for passage, others in by_passage.items()}


def _nearest_first(rows: Sequence[Row]) -> list[Related]:
    tokens, cosines = ([row[name] for row in rows] for name in ("other_tokens", "cosine"))
    near = [
        Related._make([*(row[f"other_{name}"] for name in _COLUMNS), alike])
        for row, alike in zip(rows, likeness(tokens, rows[0]["tokens"], cosines), strict=True)
        if alike >= NEAR
    ]
    return sorted(near, key=attrgetter("likeness", "occurred_at", "id"), reverse=True)
