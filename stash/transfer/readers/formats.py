"""Which reader a document needs."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Literal

from stash.capture.codex import is_codex, reader_for
from stash.domain import paths
from stash.domain.episodes import NewEpisode
from stash.domain.errors import InvalidInputError
from stash.transfer.readers import exports, json_entries, memories
from stash.transfer.readers.cursor import Cursor, UnrecognisedError
from stash.transfer.readers.items import ITEM, ITEMS_HEADER, IfChanged, Item
from stash.transfer.readers.json_entries import Entry
from stash.transfer.readers.notes import read_note
from stash.transfer.readers.rows import Rows, columns_of, fields_of
from stash.transfer.readers.tables import read_table

Format = Literal[
    "messages", "claude-code", "codex", "chatgpt", "claude", "mem0", "mcp-memory", "csv", "notes"
]
# From the folder that a coding session started in to its namespace.
ProjectOf = Callable[[str], str]

SUFFIXES: dict[str, Format | Literal["json"]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org"), "notes"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
}
_TRANSCRIPT_KEYS = {"sessionId", "parentUuid", "leafUuid", "snapshot"}
_GRAPH_KEYS = ({"entityType", "name"}, {"relationType", "from"}, {"entities", "relations"})
_TURNS = ("messages", "conversations", "turns")


def read_items(
    cursor: Cursor, wanted: Format | None, project_of: ProjectOf | None
) -> Iterator[Item]:
    """`wanted` overrides what a named file looks like, and chooses among a folder's files."""
    if cursor.document.start().startswith(ITEMS_HEADER):
        for number, line in islice(cursor.lines(), 1, None):
            cursor.line = number
            yield ITEM.validate_json(line)
    elif (family := _family(cursor, wanted)) == "notes":
        yield from read_note(cursor)
    elif family == "csv":
        yield from read_table(cursor)
    else:
        yield from _read_json(cursor, wanted, project_of)


def _family(cursor: Cursor, wanted: Format | None) -> str:
    asked = wanted if wanted in (None, "csv", "notes") else "json"
    by_suffix = SUFFIXES.get(cursor.document.suffix)
    if cursor.document.found:
        if by_suffix and asked in (None, by_suffix):
            return by_suffix
    elif known := asked or by_suffix:
        return known
    elif cursor.opening().startswith(("{", "[")):
        return "json"
    raise UnrecognisedError(
        "this is not a kind of file that Stash reads. It reads JSON, JSON Lines, CSV, Markdown, "
        "text and zip. Save a spreadsheet as CSV or, if the file's name misleads, give --format."
    )


def _read_json(
    cursor: Cursor, wanted: Format | None, project_of: ProjectOf | None
) -> Iterator[Item]:
    rest = json_entries.entries(cursor)
    try:
        first = next(rest, None)
    except InvalidInputError as error:
        # A folder's settings files often have comments. An export that is damaged must stop it.
        if not cursor.document.found or cursor.document.path.name.startswith("conversations"):
            raise
        cursor.pass_over(error)
        return
    if first is None:
        return
    shape = _shape(first.value)
    if cursor.document.found and (shape is None or wanted not in (None, shape)):
        raise UnrecognisedError("this holds no messages.")
    entries = chain([first], rest)
    match wanted or shape:
        case "claude" if memories.CLAUDE_KEYS & _as_object(first.value).keys():
            yield from _each(memories.read_claude_memory, cursor, entries, "correct")
        case "chatgpt":
            yield from _each(exports.read_chatgpt, cursor, entries, "keep")
        case "claude":
            yield from _each(exports.read_claude, cursor, entries, "keep")
        case "mem0":
            yield from _each(memories.read_mem0, cursor, entries, "correct")
        case "mcp-memory":
            yield from _each(memories.read_graph, cursor, entries, "keep")
        case "claude-code" | "codex":
            yield from _read_transcript(first, entries, project_of)
        case _:
            yield from _read_messages(cursor, entries)


def _each(
    read: Callable[[Cursor, Entry], Iterator[NewEpisode]],
    cursor: Cursor,
    entries: Iterator[Entry],
    if_changed: IfChanged,
) -> Iterator[Item]:
    return (Item(episode, if_changed) for entry in entries for episode in read(cursor, entry))


def _shape(first: Any) -> Format | None:
    if not isinstance(first, dict):
        return None
    if first.get("format") == "stash-pack":
        raise UnrecognisedError("this is a pack. Import it by itself, as it was exported.")
    if "mapping" in first:
        return "chatgpt"
    if "chat_messages" in first or memories.CLAUDE_KEYS & first.keys():
        return "claude"
    if any(keys <= first.keys() for keys in _GRAPH_KEYS):
        return "mcp-memory"
    if "memory" in first and "id" in first:
        return "mem0"
    if is_codex(first):
        return "codex"
    is_line = isinstance(first.get("type"), str) and "role" not in first
    if is_line and (_TRANSCRIPT_KEYS & first.keys() or isinstance(first.get("message"), dict)):
        return "claude-code"
    # Many a settings file has a description.
    fields = fields_of({name: value for name, value in first.items() if name != "description"})
    return "messages" if "content" in fields or _turns(first) is not None else None


def _read_transcript(
    first: Entry, entries: Iterator[Entry], project_of: ProjectOf | None
) -> Iterator[Item]:
    reader, namespace = reader_for(_as_object(first.value)), None
    for entry in entries:
        line = _as_object(entry.value)
        if project_of and namespace is None and (folder := reader.folder(line)):
            namespace = project_of(folder)
        for turn in reader.read_line(line):
            yield Item(turn, "keep", namespace=namespace or paths.ROOT)


def _read_messages(cursor: Cursor, entries: Iterator[Entry]) -> Iterator[Item]:
    rows = Rows(cursor, "key")
    for entry in entries:
        turns = _turns(entry.value)
        if turns is None:
            turns, shared = [entry.value], _shared(entry.envelope)
        else:
            rows.start_chat()
            chat = entry.value if isinstance(entry.value, dict) else {}
            shared = _shared(chat)
            used = [name for field, name in columns_of(chat).items() if field in shared]
            rows.name_the_rest(chat, [*used, *_TURNS, "id", "uuid"])
        for number, turn in enumerate(turns, 1):
            cursor.part = "" if turn is entry.value else f"message {number}"
            row = {"content": turn} if isinstance(turn, str) else _as_object(turn)
            if item := rows.read(row, shared):
                yield item


def _turns(value: Any) -> list[Any] | None:
    """The messages of an entry that is a whole conversation."""
    candidates = map(value.get, _TURNS) if isinstance(value, dict) else [value]
    return next((turns for turns in candidates if isinstance(turns, list)), None)


def _shared(conversation: dict[str, Any]) -> dict[str, Any]:
    fields = {"session": conversation.get("id") or conversation.get("uuid")}
    fields |= fields_of(conversation)
    return {name: fields.get(name) for name in ("session", "occurred_at", "source", "tags")}


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError('a message must be an object, such as {"content": "…"}.')
    return value
