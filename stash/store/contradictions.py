"""Pairs of facts that clash, or of which one superseded the other."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, cast

from typing_extensions import TypedDict

from stash.database.queries import Connection, Row
from stash.domain.records import Kind, NewRecord, Source
from stash.domain.text import shorten
from stash.store.changes import Change

_ORIGIN = "timeline"
_QUESTION_TOKENS = 100


class Resolution(StrEnum):
    NEW = "new_value_correct"
    OLD = "old_value_correct"
    BOTH = "both_correct"
    NEITHER = "neither_correct"


class Method(StrEnum):
    CLASH = "clash"
    CHANGE = "change"
    CORRECTION = "correction"
    ASSERTED = "asserted"


class Contradiction(TypedDict):
    id: int
    namespace: str
    namespace_id: int
    old_fact_id: int
    new_fact_id: int
    entity: str
    property: str
    old_value: str
    new_value: str
    old_content: str
    new_content: str
    old_valid_from: datetime
    new_valid_from: datetime
    confidence: float
    method: str
    resolved: bool
    resolution: str | None
    resolved_at: datetime | None
    created_at: datetime
    question: str


class Pair(NamedTuple):
    """A contradiction as the timeline needs it."""

    id: int
    old_id: int
    new_id: int
    decided_at: datetime | None
    resolution: str | None
    open: bool
    asserted: bool
    forgotten: bool

    @property
    def ends(self) -> frozenset[int]:
        return frozenset((self.old_id, self.new_id))

    @property
    def loser_id(self) -> int | None:
        """The fact that a person has ruled against in favour of the other."""
        if not self.decided_at:
            return None
        losers: dict[str | None, int] = {Resolution.NEW: self.old_id, Resolution.OLD: self.new_id}
        return losers.get(self.resolution)


class NewPair(NamedTuple):
    old_id: int
    new_id: int
    method: Method
    occurred_at: datetime | None = None


async def of_facts(change: Change, fact_ids: Collection[int]) -> list[Pair]:
    if not fact_ids:
        return []
    return [Pair(**row) for row in await change.rows("contradictions.of_facts", ids=list(fact_ids))]


async def add(change: Change, pairs: Sequence[NewPair]) -> list[int]:
    """A change is resolved from the start; any other is open."""
    if not pairs:
        return []
    ids = await change.add(
        [
            NewRecord(
                Kind.CONTRADICTION,
                "",
                status=_status(pair.method),
                occurred_at=pair.occurred_at,
                origin=_ORIGIN,
                sources=[Source(pair.old_id), Source(pair.new_id)],
            )
            for pair in pairs
        ]
    )
    await change.run(
        "contradictions.add",
        ids=ids,
        old_ids=[pair.old_id for pair in pairs],
        new_ids=[pair.new_id for pair in pairs],
        methods=[pair.method for pair in pairs],
        resolutions=[_resolution(pair.method) for pair in pairs],
    )
    return ids


async def mark(change: Change, ids: Sequence[int], method: Method) -> None:
    """Turn a clash into a change, or back."""
    if ids:
        status, resolution = _status(method), _resolution(method)
        await change.run(
            "contradictions.mark", ids=ids, method=method, status=status, resolution=resolution
        )
        await change.note(ids, status)


async def load(
    connection: Connection, namespace_id: int, ids: Sequence[int]
) -> list[Contradiction]:
    rows = await connection.rows("contradictions.load", namespace_id=namespace_id, ids=ids)
    return list(map(_with_question, rows))


async def page(
    connection: Connection,
    namespace_ids: Sequence[int],
    *,
    limit: int,
    offset: int = 0,
    include_resolved: bool = False,
) -> list[Contradiction]:
    query = "contradictions.page_all" if include_resolved else "contradictions.page_open"
    rows = await connection.rows(query, namespace_ids=namespace_ids, limit=limit, offset=offset)
    return list(map(_with_question, rows))


def _status(method: Method) -> str:
    return "resolved" if method is Method.CHANGE else "open"


def _resolution(method: Method) -> str | None:
    return Resolution.NEW if method is Method.CHANGE else None


def _with_question(row: Row) -> Contradiction:
    def quoted(end: str) -> str:
        content = shorten(row[f"{end}_content"], _QUESTION_TOKENS).removesuffix(".")
        return f"“{content}” ({row[f'{end}_valid_from']:%Y-%m-%d})"

    question = f"Which is right: {quoted('old')} or {quoted('new')}?"
    return cast(Contradiction, {**row, "question": question})
