"""Links from a cause to its effect, both facts of one namespace."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain.records import ASSERTED, Kind, NewRecord, Source
from stash.store.changes import Change

Direction = Literal["forward", "backward"]

CHAIN_LINKS = 1000


class CausalLink(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    cause_fact_id: int
    effect_fact_id: int
    cause: str
    effect: str
    cause_status: str
    effect_status: str
    confidence: float
    method: str
    created_at: datetime


class ChainLink(CausalLink):
    depth: int


class NewCausalLink(NamedTuple):
    cause_id: int
    effect_id: int
    confidence: float
    origin: str
    # The episodes that state the connection, if a reasoner read it from them.
    evidence: Sequence[Source] = ()


async def between(change: Change, pairs: Sequence[tuple[int, int]]) -> list[CausalLink]:
    return await change.rows(
        "causal_links.between",
        cause_ids=[cause for cause, _ in pairs],
        effect_ids=[effect for _, effect in pairs],
    )


async def add(change: Change, links: Sequence[NewCausalLink]) -> list[int]:
    """Add the links that are not there yet, and return their ids."""
    wanted = {link[:2]: link for link in reversed(links) if link.cause_id != link.effect_id}
    for known in await between(change, list(wanted)) if wanted else ():
        del wanted[known["cause_fact_id"], known["effect_fact_id"]]
    new = [link for _, link in sorted(wanted.items())]
    if not new:
        return []
    ids = await change.add(
        [
            NewRecord(
                Kind.CAUSAL_LINK,
                "",
                confidence=link.confidence,
                origin=link.origin,
                sources=[Source(link.cause_id), Source(link.effect_id), *link.evidence],
            )
            for link in new
        ]
    )
    await change.run(
        "causal_links.add",
        ids=ids,
        cause_ids=[link.cause_id for link in new],
        effect_ids=[link.effect_id for link in new],
    )
    return ids


async def assert_link(
    change: Change, cause_id: int, effect_id: int, confidence: float
) -> CausalLink:
    """A caller's link. It takes over one that a reasoner had found."""
    if not await add(change, [NewCausalLink(cause_id, effect_id, confidence, ASSERTED)]):
        [known] = await between(change, [(cause_id, effect_id)])
        await change.run("causal_links.assert", id=known["id"], confidence=confidence)
        await change.note([known["id"]], ASSERTED)
    [link] = await between(change, [(cause_id, effect_id)])
    return link


async def trace(
    connection: Connection, namespace_id: int, fact_id: int, direction: Direction, max_depth: int
) -> list[ChainLink]:
    """Breadth first. Each fact is expanded once, so cycles and diamonds cost nothing more."""
    forward = direction == "forward"
    chain: list[ChainLink] = []
    seen, frontier = {fact_id}, {fact_id}
    for depth in range(1, max_depth + 1):
        links: list[CausalLink] = await connection.rows(
            "causal_links.from_causes" if forward else "causal_links.to_effects",
            namespace_id=namespace_id,
            fact_ids=list(frontier),
            limit=CHAIN_LINKS - len(chain),
        )
        chain += [{**link, "depth": depth} for link in links]
        reached = {link["effect_fact_id"] if forward else link["cause_fact_id"] for link in links}
        if not (frontier := reached - seen):
            break
        seen |= frontier
    return chain
