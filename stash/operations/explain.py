"""Any record in full, and why it is believed."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, cast

from pydantic import ConfigDict, Field, with_config
from pydantic_core import to_json
from typing_extensions import TypedDict

from stash.database.queries import Connection, Row
from stash.dispatch.arguments import ById
from stash.dispatch.call import Call
from stash.dispatch.registry import operation
from stash.domain.access import Scope
from stash.domain.limits import KB
from stash.domain.records import Kind, Record
from stash.store import contradictions, kinds

_PAGE_BYTES = 32 * KB
_LISTED = 40
_MENTION_CHARACTERS = 300


class Explain(ById):
    offset: int = Field(0, ge=0, lt=2**31)
    """For a long episode, the character to start from: the last page's next_offset."""


class Mention(TypedDict):
    id: int
    type: str
    content: str
    status: str
    occurred_at: datetime


class Citation(Mention):
    quote: str | None
    speaker: str | None
    session: str | None
    policy: str | None
    reasoner: str | None


class HistoryEntry(TypedDict):
    at: datetime
    change: str
    actor: str
    operation: str
    confidence: float | None
    related_id: int | None


class Interval(TypedDict):
    id: int
    content: str
    value: str
    negated: bool
    status: str
    confidence: float
    valid_from: datetime
    valid_until: datetime | None


@with_config(ConfigDict(extra="allow"))
class Explanation(TypedDict):
    """It also has the keys that a list of its kind of record gives."""

    id: int
    type: str
    namespace: str
    namespace_id: int
    content: str
    length: int
    next_offset: int | None
    status: str
    confidence: float | None
    reasoner: str
    occurred_at: datetime
    valid_until: datetime | None
    superseded_by: int | None
    expires_at: datetime | None
    created_at: datetime
    sources: list[Citation]
    history: list[HistoryEntry]
    replaced: list[Mention]
    timeline: list[Interval]
    dependants: list[Mention]


@operation(Scope.READ)
async def explain(call: Call, arguments: Explain) -> Explanation:
    """Show any record in full, and why it is believed: its sources with quotes, the reasoner,
    each change with its time and actor, what it replaced and what rests on it."""
    record = await call.find(arguments.id)
    key = {"namespace_id": record.namespace_id, "id": record.id}
    lists: dict[str, list[Any]] = {"timeline": []}
    async with call.runtime.database.connect() as connection:
        details = await _details(connection, record)
        names = ["sources", "history", "replaced", "dependants"]
        for name in [*names, "timeline"] if record.kind is Kind.FACT else names:
            lists[name] = await connection.rows(
                f"explain.{name}", **key, limit=_LISTED, characters=_MENTION_CHARACTERS
            )
    if full := [name for name, items in lists.items() if len(items) >= _LISTED]:
        call.notices.append(f"At most {_LISTED} are listed in {' and '.join(full)}.")
    text = details.get("content", record.content)
    content = _page(text, arguments.offset)
    length, end = len(text), arguments.offset + len(content)
    if end < length:
        call.notices.append(f"The text goes on: call explain again with offset {end}.")
    common = {
        name: value for name, value in asdict(record).items() if name in Explanation.__annotations__
    }
    page = {"content": content, "length": length, "next_offset": end if end < length else None}
    kind = {"type": record.kind, "reasoner": record.origin}
    return cast(Explanation, common | kind | details | page | lists)


async def _details(connection: Connection, record: Record) -> Row:
    if record.kind is Kind.CONTRADICTION:
        found = await contradictions.load(connection, record.namespace_id, [record.id])
        return {**found[0], "content": found[0]["question"]} if found else {}
    kind = kinds.KINDS[record.kind]
    rows = await kinds.load(connection, record.namespace_id, kind.view or kind.table, [record.id])
    row = rows.get(record.id, {})
    return {name: value for name, value in row.items() if not isinstance(value, bytes)}


def _page(text: str, offset: int) -> str:
    """As much as stays within the limit of a result, however many bytes a character takes."""
    page = text[offset : offset + _PAGE_BYTES]
    while (size := len(to_json(page))) > _PAGE_BYTES + 2:
        page = page[: len(page) * _PAGE_BYTES // size]
    return page
