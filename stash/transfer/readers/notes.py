"""Markdown and text notes: one file is one episode."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from stash.domain import limits
from stash.domain.episodes import NewEpisode
from stash.domain.text import clean_text
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.rows import digest, field_of, fields_of, labels, tidy

SOURCE = "note"

_FRONT_MATTER = re.compile(r"---\n(.{1,16384}?)\n(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def read_note(cursor: Cursor) -> Iterator[NewEpisode]:
    document = cursor.document
    front, body = _split(_text(cursor))
    fields = fields_of(front)
    content = "\n\n".join(filter(None, (_other_fields(front), body.strip())))
    if not content:
        cursor.left_out["empty notes"] += 1
        return
    dated = fields.get("occurred_at")
    cursor.line = _line_of(dated, cursor) if dated else 0
    occurred_at = cursor.dates.read(dated) or _day_in(document.path.stem) or document.modified
    yield NewEpisode(
        content,
        occurred_at=occurred_at,
        source=SOURCE,
        tags=[tag.removeprefix("#") for tag in labels(fields.get("tags"))],
        # The whole path, because two folders may each hold a README.md.
        ref=f"note:{clean_text(document.path.name)}:{digest(document.identity)[:12]}",
    )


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
            # This loader builds only strings, lists and dicts, so dates stay as written.
            front = yaml.load(block[1], yaml.BaseLoader)
            if isinstance(front, dict) and all(map(_is_flat, front.values())):
                return front, text[block.end() :]
    return {}, text


def _is_flat(value: Any) -> bool:
    return all(isinstance(item, str) for item in (value if isinstance(value, list) else [value]))


def _other_fields(front: dict[str, Any]) -> str:
    """A title, an author and the like stay in the text, where recall finds them."""
    return "\n".join(
        f"{name}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in front.items()
        if value and (field_of(name) or ("",))[0] not in ("occurred_at", "tags")
    )


def _line_of(value: Any, cursor: Cursor) -> int:
    return next((number for number, line in cursor.lines() if str(value) in line), 0)


def _day_in(name: str) -> datetime | None:
    if day := _DAY_IN_NAME.search(name):
        with suppress(ValueError):
            return datetime(int(day[1]), int(day[3]), int(day[4]), tzinfo=UTC)
    return None
