"""Each fact's stored strain, and the totals."""

from collections.abc import Collection, Sequence

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain.strain import Neighbour, strain
from stash.store.changes import Change


class Coherence(TypedDict):
    stable: int
    needs_review: int
    high_tension: int
    energy: float


async def refresh(change: Change, fact_ids: Collection[int], *, spread: bool = True) -> None:
    """Work out these facts' strain again and, with `spread`, their neighbours'."""
    if not fact_ids:
        return
    moved = {}
    for row in await change.rows("strain.around", ids=list(fact_ids), spread=spread):
        ties = (row[column] or () for column in ("beliefs", "relations", "similarities"))
        if (now := strain(row["belief"], map(Neighbour, *ties))) != row["strain"]:
            moved[row["id"]] = now
    if moved:
        await change.run("strain.write", ids=list(moved), strains=list(moved.values()))


async def coherence(
    connection: Connection, namespace_ids: Sequence[int], holding: int
) -> Coherence:
    """How many of the `holding` facts are in each state, and the sum of their strain."""
    totals: Coherence = await connection.row(
        "strain.coherence", namespace_ids=namespace_ids, holding=holding
    )
    return totals
