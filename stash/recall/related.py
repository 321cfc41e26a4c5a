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
    found: dict[tuple[int, int], list[Related]] = defaultdict(list)
    for row in (row for row in rows if row["is_older"] == older):
        alike = likeness(row["other_tokens"], row["tokens"], row["cosine"])
        if alike >= NEAR and is_trusted(row["other_role"]):
            other = (row[f"other_{name}"] for name in _COLUMNS)
            found[row["id"], row["start"]].append(Related._make([*other, alike]))
    return {
        key: sorted(near, key=attrgetter("likeness", "occurred_at", "id"), reverse=True)
        for key, near in found.items()
    }
