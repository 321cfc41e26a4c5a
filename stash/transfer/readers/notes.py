"""Markdown and text notes: one file is one episode."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from stash.domain import limits
from stash.domain.episodes import NewEpisode
from stash.domain.errors import InvalidInputError, TooLargeError
from stash.domain.text import clean_text
from stash.transfer.readers.cursor import Cursor, EncodingError
from stash.transfer.readers.documents import Document
from stash.transfer.readers.items import Item
from stash.transfer.readers.rows import digest, field_of, fields_of, labels, tidy

SOURCE = "note"

_FRONT_MATTER = re.compile(r"---\n(.{1,16384}?)\n(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
# A date that Obsidian's or Templater's placeholder stands for.
_TEMPLATE_FIELD = re.compile(r"\{\{ ?(?:date|time|title)\b|<% ?tp\.")
# Notion adds a page's id to its name.
_NOT_TITLE = re.compile(r" [0-9a-f]{32}$")
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\x00-\u2e7f]")
_GENERIC_NAMES = ("readme", "index", "note", "notes", "untitled")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def read_note(cursor: Cursor) -> Iterator[Item]:
    """In a folder, a note that cannot be read is named and left out, and the others go on."""
    try:
        yield from _read(cursor)
    except (EncodingError, TooLargeError) as error:
        if not cursor.document.found:
            raise
        cursor.pass_over(error)


def _read(cursor: Cursor) -> Iterator[Item]:
    document, text = cursor.document, _text(cursor)
    front, body = _split(text)
    fields = fields_of(front)
    if document.found and _TEMPLATE_FIELD.search(text[: len(text) - len(body)]):
        cursor.left_out["templates"] += 1
        return
    occurred_at = _date(fields.get("occurred_at"), cursor)
    read = ("occurred_at", "tags") if occurred_at else ("tags",)
    content = "\n\n".join(filter(None, (_other_fields(front, read), body.strip())))
    if not content:
        cursor.left_out["empty notes"] += 1
        return
    title = None if "title" in fields else _title(document, content)
    note = NewEpisode(
        f"{title}\n\n{content}" if title else content,
        occurred_at=occurred_at or _day_in(document.path.stem) or document.modified,
        source=SOURCE,
        tags=[tag.removeprefix("#") for tag in labels(fields.get("tags"))],
        # The whole path, because two folders may each hold a README.md.
        ref=f"note:{clean_text(document.path.name)}:{digest(document.identity)[:12]}",
    )
    limits.check_size("the note", note.content, limits.EPISODE_BYTES)
    yield Item(note, "correct", titled=bool(title))


def _date(written: Any, cursor: Cursor) -> datetime | None:
    cursor.line = _line_of(written, cursor) if written else 0
    try:
        return cursor.dates.read(written)
    except InvalidInputError:
        if not cursor.document.found:
            raise
        cursor.left_out["notes' dates that are not full dates, which stay in the text"] += 1
        return None


def _title(document: Document, content: str) -> str | None:
    """The file's name, unless it says nothing or the text opens with it."""
    title = " ".join(_NOT_TITLE.sub("", tidy(document.path.stem)).split())
    words = _WORD.findall(title.casefold())
    opening = _WORD.findall(content[: 4 * len(title) + 200].casefold())
    if not document.suffix or set(words) <= {*opening, *_GENERIC_NAMES}:
        return None
    return title.replace("_", " ")


def _text(cursor: Cursor) -> str:
    lines = []
    for _, line in cursor.lines():
        lines.append(line.rstrip())
        if cursor.characters_read > 2 * limits.EPISODE_BYTES:
            break
    text = "\n".join(lines)
    limits.check_size("the note", text, limits.EPISODE_BYTES)
    return tidy(text)


def _split(text: str) -> tuple[dict[str, Any], str]:
    """The front matter and the rest. What only looks like front matter stays text."""
    if block := _FRONT_MATTER.match(text):
        import yaml

        with suppress(yaml.YAMLError, RecursionError):
            # Nodes rather than values, so that dates and nested fields stay as written.
            front = yaml.compose(block[1], yaml.BaseLoader)
            if front and front.id == "mapping" and all(k.id == "scalar" for k, _ in front.value):
                fields = {key.value: _value(node, block[1]) for key, node in front.value}
                return fields, text[block.end() :]
    return {}, text


def _value(node: Any, written: str) -> Any:
    if node.id == "scalar":
        return node.value
    if node.id == "sequence" and all(item.id == "scalar" for item in node.value):
        return [item.value for item in node.value]
    return " ".join(written[node.start_mark.index : node.end_mark.index].split())


def _other_fields(front: dict[str, Any], read: tuple[str, ...]) -> str:
    """A title, an author and the like stay in the text, where recall finds them."""
    return "\n".join(
        f"{name}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in front.items()
        if value and (field_of(name) or ("",))[0] not in read
    )


def _line_of(value: Any, cursor: Cursor) -> int:
    return next((number for number, line in cursor.lines() if str(value) in line), 0)


def _day_in(name: str) -> datetime | None:
    if day := _DAY_IN_NAME.search(name):
        with suppress(ValueError):
            return datetime(int(day[1]), int(day[3]), int(day[4]), tzinfo=UTC)
    return None
