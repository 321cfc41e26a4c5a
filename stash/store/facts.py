"""Facts: one interval each in which a statement held."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from typing_extensions import TypedDict

from stash.database.queries import Connection
from stash.domain.statements import Statement, entity_key
from stash.store import strain
from stash.store.changes import Change

_KEY_CHARACTERS = 200
_LONGER_NAMES = 20


class Fact(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    content: str
    entity: str
    property: str
    value: str
    negated: bool
    confidence: float
    status: str
    valid_from: datetime
    valid_until: datetime | None
    superseded_by: int | None
    outdated_by: int | None
    episode_ids: list[int]
    strain: float
    coherence: str
    created_at: datetime


class Placement(NamedTuple):
    """What the timeline decides about a fact."""

    content: str
    origin: str
    valid_from: datetime
    valid_until: datetime | None
    superseded_by: int | None
    expires_at: datetime | None
    closed_at: datetime | None


class StoredFact(NamedTuple):
    """A fact as it is stored."""

    placement: Placement
    has_successor: bool
    ended_at: datetime | None
    rejected: bool
    strength: float | None
    expired: bool


class Note(NamedTuple):
    fact_id: int
    change: str
    related_id: int | None = None


def index_key(entity: str) -> str:
    """An entity's key, short enough for an index."""
    return entity_key(entity)[:_KEY_CHARACTERS]


async def load(connection: Connection, namespace_id: int, ids: Sequence[int]) -> list[Fact]:
    return await connection.rows("facts.load", namespace_id=namespace_id, ids=ids)


async def entity_keys(
    connection: Connection, namespace_ids: Sequence[int], name: str, *, with_targets: bool = False
) -> list[str]:
    """The entity of that name or, if there is none, those whose longer names hold it."""
    keys: list[str] = await connection.value(
        "facts.entity_keys",
        namespace_ids=namespace_ids,
        key=index_key(name),
        with_targets=with_targets,
        limit=_LONGER_NAMES,
    )
    return keys


async def stored(change: Change, ids: Collection[int], since: datetime) -> dict[int, StoredFact]:
    """These facts, and their partners in contradiction that had not closed before `since`."""
    if not ids:
        return {}
    return {
        row["id"]: StoredFact(
            Placement(*(row[name] for name in Placement._fields)),
            *(row[name] for name in StoredFact._fields[1:]),
        )
        for row in await change.rows("timeline.stored", ids=list(ids), since=since)
    }


async def describe(change: Change, statements: Mapping[int, Statement]) -> None:
    rows = [
        {
            "id": fact_id,
            "negated": statement.negated,
            "entity": statement.entity,
            "entity_key": index_key(statement.entity),
            "property": statement.property,
            "value": statement.value,
        }
        for fact_id, statement in statements.items()
    ]
    if rows:
        await change.run("timeline.describe", facts=rows)


async def place(change: Change, placements: Mapping[int, Placement]) -> None:
    if placements:
        rows = [{"id": fact_id, **place._asdict()} for fact_id, place in placements.items()]
        await change.run("timeline.place", ids=list(placements), facts=rows)


async def pass_on_expiry(change: Change, ids: Sequence[int]) -> None:
    """What rests on these facts expires with them."""
    while ids:
        ids = [row["id"] for row in await change.rows("timeline.pass_on_expiry", ids=ids)]


async def merge(change: Change, heirs: Mapping[int, int]) -> None:
    """Erase facts that turned out to be part of others, handing over all that they have."""
    if heirs:
        pairs = {"gone": list(heirs), "kept": list(heirs.values())}
        await change.run("merging.drop_redundant", **pairs)
        await change.run("merging.move", **pairs)
        await change.run("forgetting.delete", ids=list(heirs))
        await note(change, [Note(kept, "merged", gone) for gone, kept in heirs.items()])


async def restate(change: Change, ids: Collection[int]) -> None:
    """Bring contradictions, status and strain in line with these facts' intervals and decay."""
    if ids:
        affected = {*ids, *await change.value("contradictions.lapse", ids=list(ids))}
        await change.run("timeline.restate", ids=list(affected))
        await strain.refresh(change, affected)


async def note(change: Change, notes: Sequence[Note]) -> None:
    if notes:
        ids, changes, related_ids = zip(*notes, strict=True)
        await change.run("timeline.note", ids=ids, changes=changes, related_ids=related_ids)
