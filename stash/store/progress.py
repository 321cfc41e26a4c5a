"""How far consolidation has got in each namespace, and what it has done there so far."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from stash.database.queries import Connection

TURN_BUCKETS = (0.1, 0.5, 2.5, 10.0, 60.0, 300.0)


@dataclass(frozen=True, slots=True)
class Progress:
    namespace_id: int
    namespace: str
    pending: int
    pending_seconds: float
    """The age of the oldest pending episode."""
    parked: int
    last_run_at: datetime | None
    errors_at: datetime | None
    errors: list[str]
    tallies: dict[str, float]


async def load(connection: Connection, namespace_ids: Sequence[int], space: str) -> list[Progress]:
    """`space` is the embedding space that an episode must be in to be no longer pending."""
    rows = await connection.rows("progress.namespaces", namespace_ids=namespace_ids, space=space)
    return [Progress(**row) for row in rows]


def totals(namespaces: Iterable[Progress]) -> Counter[str]:
    summed: Counter[str] = Counter()
    for progress in namespaces:
        summed.update(progress.tallies)
    return summed


def turn_counts(seconds: float) -> dict[str, float]:
    """The tallies of one turn, from which a histogram can be read."""
    within = {f"turns:{bound}": 1.0 for bound in TURN_BUCKETS if seconds <= bound}
    return {"turns": 1, "seconds": seconds, **within}
