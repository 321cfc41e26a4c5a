"""Which reader a document needs."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Literal

from stash.capture.transcripts import TranscriptReader
from stash.domain import paths
from stash.domain.errors import InvalidInputError
from stash.transfer.readers import exports, json_entries
from stash.transfer.readers.cursor import Cursor, UnrecognisedError
from stash.transfer.readers.items import ITEM, ITEMS_HEADER, Item
from stash.transfer.readers.json_entries import Entry
from stash.transfer.readers.notes import read_note
from stash.transfer.readers.rows import Rows, fields_of
from stash.transfer.readers.tables import read_table

Format = Literal["messages", "claude-code", "chatgpt", "claude", "mem0", "csv", "notes"]
# From the folder that a coding session started in to its namespace.
ProjectOf = Callable[[str], str]

_SUFFIXES: dict[str, Format | Literal["json"]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".org"), "notes"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
}
_TRANSCRIPT_KEYS = {"sessionId", "parentUuid", "leafUuid", "snapshot"}
_TURNS = ("messages", "conversations", "turns")


def read_items(
    cursor: Cursor, wanted: Format | None, project_of: ProjectOf | None
) -> Iterator[Item]:
    """`wanted` overrides what a named file looks like, and chooses among a folder's files."""
    if cursor.document.start().startswith(ITEMS_HEADER):
        entries = islice(json_entries.by_line(cursor), 1, None)
        yield from (ITEM.validate_python(entry.value) for entry in entries)
    elif (family := _family(cursor, wanted)) == "notes":
        yield from (Item(note, "correct") for note in read_note(cursor))
    elif family == "csv":
        yield from read_table(cursor)
    else:
        yield from _read_json(cursor, wanted, project_of)


def _family(cursor: Cursor, wanted: Format | None) -> str:
    asked = wanted if wanted in (None, "csv", "notes") else "json"
    by_suffix = _SUFFIXES.get(cursor.document.suffix)
    if cursor.document.found:
        if by_suffix and asked in (None, by_suffix):
            return by_suffix
    elif known := asked or by_suffix:
        return known
    elif cursor.document.start().removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[")):
        return "json"
    raise UnrecognisedError(
        "this is not a kind of file that Stash reads. It reads JSON, JSON Lines, CSV, Markdown, "
        "text and zip. Save a spreadsheet as CSV or, if the file's name misleads, give --format."
    )


def _read_json(
    cursor: Cursor, wanted: Format | None, project_of: ProjectOf | None
) -> Iterator[Item]:
    rest = json_entries.entries(cursor)
    if (first := next(rest, None)) is None:
        return
    shape = _shape(first.value)
    if cursor.document.found and (shape is None or wanted not in (None, shape)):
        raise UnrecognisedError("this holds no messages.")
    entries = chain([first], rest)
    match wanted or shape:
        case "chatgpt" | "claude" as product:
            read = exports.read_chatgpt if product == "chatgpt" else exports.read_claude
            yield from (Item(turn, "keep") for e in entries for turn in read(cursor, e.value))
        case "mem0":
            yield from (Item(exports.read_mem0(cursor, e.value), "correct") for e in entries)
        case "claude-code":
            yield from _read_transcript(entries, project_of)
        case _:
            yield from _read_messages(cursor, entries)


def _shape(first: Any) -> Format | None:
    if not isinstance(first, dict):
        return None
    if first.get("format") == "stash-pack":
        raise UnrecognisedError("this is a pack. Import it by itself, as it was exported.")
    if "mapping" in first:
        return "chatgpt"
    if "chat_messages" in first:
        return "claude"
    if "memory" in first and "id" in first:
        return "mem0"
    is_line = isinstance(first.get("type"), str) and "role" not in first
    if is_line and (_TRANSCRIPT_KEYS & first.keys() or isinstance(first.get("message"), dict)):
        return "claude-code"
    # Many a settings file has a description.
    fields = fields_of({name: value for name, value in first.items() if name != "description"})
    return "messages" if "content" in fields or _turns(first) is not None else None


def _read_transcript(entries: Iterator[Entry], project_of: ProjectOf | None) -> Iterator[Item]:
    reader, namespace = TranscriptReader(), None
    for entry in entries:
        line = _as_object(entry.value)
        if project_of and namespace is None and isinstance(line.get("cwd"), str):
            namespace = project_of(line["cwd"])
        for turn in reader.read_line(line):
            yield Item(turn, "keep", namespace=namespace or paths.ROOT)


def _read_messages(cursor: Cursor, entries: Iterator[Entry]) -> Iterator[Item]:
    rows = Rows(cursor)
    for entry in entries:
        turns = _turns(entry.value)
        if turns is None:
            turns, shared = [entry.value], _shared(entry.envelope)
        else:
            rows.start_chat()
            shared = _shared(entry.value if isinstance(entry.value, dict) else {})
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
