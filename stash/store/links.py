"""Links between facts that support each other."""

from collections.abc import Sequence
from typing import NamedTuple

from stash.domain.records import ASSERTED, Kind, NewRecord, Source
from stash.domain.strain import CONTRADICTS
from stash.store import strain
from stash.store.changes import Change


class Link(NamedTuple):
    source_id: int
    target_id: int
    relation: str
    similarity: float | None


async def add(change: Change, links: Sequence[Link], origin: str) -> list[int]:
    if not links:
        return []
    ids = await change.add(
        [
            NewRecord(
                Kind.LINK,
                "",
                origin=origin,
                sources=[Source(link.source_id), Source(link.target_id)],
            )
            for link in links
        ]
    )
    sources, targets, relations, similarities = zip(*links, strict=True)
    await change.run(
        "links.add",
        ids=ids,
        source_ids=sources,
        target_ids=targets,
        relations=relations,
        similarities=similarities,
    )
    await strain.refresh(change, {*sources, *targets}, spread=False)
    return ids


async def assert_link(change: Change, link: Link) -> int:
    """A caller's link. It takes the place of any other between the two facts."""
    ties = await change.rows("links.of_facts", ids=[link.source_id])
    ties = [t for t in ties if t["other_id"] == link.target_id and t["relation"] != CONTRADICTS]
    for tie in ties:
        if Link(**await change.row("links.load", id=tie["id"]))[:3] == link[:3]:
            return int(tie["id"])
        await change.run("forgetting.delete", ids=[tie["id"]])
    [link_id] = await add(change, [link], ASSERTED)
    return link_id
