"""What other memory systems hold: Mem0, Claude's own memory and the reference MCP memory server."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from stash.domain.credentials import mask_text, sanitise
from stash.domain.episodes import Claim, NewEpisode
from stash.domain.errors import InvalidInputError
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.json_entries import Entry
from stash.transfer.readers.rows import as_metadata, digest, label, labels, text_of, tidy

CLAUDE_KEYS = {"conversations_memory", "project_memories", "memory_files"}


class _Shape(BaseModel):
    model_config = ConfigDict(
        coerce_numbers_to_str=True, alias_generator=to_camel, validate_by_name=True
    )


class _Mem0Memory(_Shape):
    id: str
    memory: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    expiration_date: str | None = None
    user_id: str | None = None
    agent_id: str | None = None
    actor_id: str | None = None
    run_id: str | None = None
    role: str | None = None
    attributed_to: str | None = None
    categories: list[str] | None = None
    metadata: dict[str, Any] | None = None


def read_mem0(cursor: Cursor, entry: Entry) -> Iterator[NewEpisode]:
    memory = _Mem0Memory.model_validate(entry.value)
    metadata = sanitise(memory.metadata) if memory.metadata else {}
    if entry.envelope.get("next"):
        notice = "is one page of Mem0's results, and `next` names another. Import every page."
        cursor.notices[f"{label(cursor.document.name)} {notice}"] = None
    if not (content := tidy(memory.memory or "")):
        cursor.left_out["empty memories"] += 1
        return
    role = memory.attributed_to or metadata.get("attributed_to") or memory.role
    owner = None if role == "assistant" else memory.user_id
    details = {"user_id": memory.user_id, "agent_id": memory.agent_id, **metadata}
    tags = [f"{name}:{value}" for name, value in details.items() if _is_short(value)]
    if metadata and not as_metadata(metadata):
        cursor.left_out["metadata that is too large"] += 1
    yield NewEpisode(
        content,
        occurred_at=cursor.dates.read(memory.created_at or memory.updated_at),
        speaker=label(memory.actor_id or owner or memory.agent_id),
        role=role if role in ("user", "assistant") else None,
        session=label(memory.run_id),
        source="mem0",
        tags=labels([*(memory.categories or ()), *tags]),
        ref=f"mem0:{memory.id}",
        expires_at=_expiry(cursor, memory.expiration_date or metadata.get("expiration_date")),
        metadata=as_metadata(metadata) or None,
    )


def _expiry(cursor: Cursor, written: Any) -> datetime | None:
    """Mem0 shows a memory all through its last day in UTC, and ignores a date that is malformed."""
    with suppress(ValueError, TypeError, OverflowError):
        return datetime.combine(date.fromisoformat(written) + timedelta(days=1), time(), UTC)
    try:
        return cursor.dates.read(written)
    except InvalidInputError:
        cursor.left_out["malformed expiration dates"] += 1
        return None


def _is_short(value: Any) -> bool:
    return isinstance(value, str | int | float) and 0 < len(str(value)) <= 200


class _MemoryFile(_Shape):
    path: str
    content: str | None = None
    updated_at: str | None = None


class _ClaudeMemory(_Shape):
    account_uuid: str | None = None
    conversations_memory: Any = None
    project_memories: dict[str, Any] | None = None
    memory_files: list[_MemoryFile] | None = None


def read_claude_memory(cursor: Cursor, entry: Entry) -> Iterator[NewEpisode]:
    memory = _ClaudeMemory.model_validate(entry.value)
    texts = {"conversations": memory.conversations_memory, **(memory.project_memories or {})}
    files = [_MemoryFile(path=name, content=text_of(text)) for name, text in texts.items()]
    for file in [*files, *(memory.memory_files or ())]:
        if content := tidy(file.content or ""):
            ref = f"claude:memory:{memory.account_uuid or ''}:{file.path}"
            at = cursor.dates.read(file.updated_at) or cursor.document.modified
            yield NewEpisode(content, at, source="claude", tags=["memory"], ref=ref)


class _Entity(_Shape):
    name: str
    entity_type: str | None = None
    observations: list[str] = []


class _Relation(_Shape):
    origin: str = Field(alias="from")
    to: str
    relation_type: str


def read_graph(cursor: Cursor, entry: Entry) -> Iterator[NewEpisode]:
    """A line of `memory.jsonl`, or the whole result of the server's `read_graph`."""
    value = entry.value
    match value:
        case {"entities": list(entities), "relations": list(relations)}:
            for part in (*entities, *relations):
                yield from read_graph(cursor, Entry(part, {}))
        case {"relationType": _}:
            relation = _Relation.model_validate(value)
            entity, verb, other = map(tidy, (relation.origin, relation.relation_type, relation.to))
            text = f"{entity} {verb.replace('_', ' ')} {other}."
            yield _from_graph(text, claims=[Claim(entity, verb, other)])
        case _:
            thing = _Entity.model_validate(value)
            name, tags = tidy(thing.name), labels([thing.entity_type])
            said = [f"{name}: {text}" for text in map(tidy, thing.observations) if text]
            for text in said or [f"{name} ({thing.entity_type or 'entity'})"]:
                yield _from_graph(text, tags=tags)


def _from_graph(text: str, **fields: Any) -> NewEpisode:
    return NewEpisode(
        text, source="mcp-memory", ref=f"mcp-memory:{digest(mask_text(text))}", **fields
    )
