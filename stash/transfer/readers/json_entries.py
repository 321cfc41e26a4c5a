"""The entries of a JSON or JSON Lines file, one at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import ijson

from stash.domain.errors import InvalidInputError
from stash.domain.limits import KB, MB
from stash.transfer.readers.cursor import ENTRY_BYTES, Cursor, entry_too_large

# The keys under which an object holds its entries.
LISTS = ("messages", "conversations", "results", "memories", "episodes", "items", "data")

_OPENING: dict[str, Any] = {"start_map": dict, "start_array": list}
_CLOSING = ("end_map", "end_array")
_DEEPEST = 200
# pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
# JavaScript can write half of a surrogate pair, at which ijson stops.
_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_ESCAPE_LENGTH = len(r"\ud83d\ude00")


class Entry(NamedTuple):
    value: Any
    # The other fields of the object that held the entry.
    envelope: dict[str, Any]


def entries(cursor: Cursor) -> Iterator[Entry]:
    """The cursor is at each entry's first line when the entry is given."""
    if start := _opening(cursor):
        yield from by_line(cursor) if _is_json_lines(cursor, start) else _in_document(cursor)


def _opening(cursor: Cursor) -> list[str]:
    """The first two lines that are not blank, or pieces of a very long one."""
    return list(islice((line.lstrip(" \t") for _, line in cursor.pieces(MB) if line.strip()), 2))


def _is_json_lines(cursor: Cursor, start: list[str]) -> bool:
    if len(start) == 1 or not start[0].startswith("{") or start[0].strip() == "{":
        return False
    if cursor.document.suffix in (".jsonl", ".ndjson"):
        return True
    try:
        json.loads(start[0])
    except (ValueError, RecursionError):
        return False
    return True


def by_line(cursor: Cursor) -> Iterator[Entry]:
    for number, line in cursor.lines():
        if line.strip():
            cursor.line, cursor.part = number, ""
            try:
                value = _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise _not_json(getattr(error, "msg", "too deep or too long")) from None
            yield Entry(value, {})


def _in_document(cursor: Cursor) -> Iterator[Entry]:
    parser = _Parser(cursor)
    if parser.step() == "start_array":
        yield from (Entry(item, {}) for item in parser.items())
        parser.finish()
    elif parser.event == "start_map":
        # An object's other fields may follow its entries, so those take a second pass.
        start = parser.line
        envelope, key = _envelope(parser)
        parser.finish()
        if key is None:
            cursor.line = start
            yield Entry(envelope, {})
        else:
            yield from (Entry(item, envelope) for item in _items_under(key, _Parser(cursor)))
    else:
        yield Entry(parser.value(), {})


def _envelope(parser: "_Parser") -> tuple[dict[str, Any], str | None]:
    envelope, found = {}, None
    for key in parser.members():
        if found is None and key in LISTS and parser.event == "start_array":
            found = key
            parser.skip()
        else:
            envelope[key] = parser.value()
    return envelope, found


def _items_under(wanted: str, parser: "_Parser") -> Iterator[Any]:
    parser.step()
    for key in parser.members():
        if key == wanted and parser.event == "start_array":
            yield from parser.items()
            return
        parser.skip()


class _Parser:
    """ijson's events. It reads from here a line at a time, which is how their lines are known."""

    def __init__(self, cursor: Cursor) -> None:
        self.line = 1
        self.event = ""
        self._payload: Any = None
        self._cursor = cursor
        self._pieces = cursor.pieces(64 * KB)
        self._held = 0
        self._events = ijson.basic_parse(self, use_float=True)

    def read(self, size: int) -> bytes:
        if size == 0:
            return b""
        pieces = []
        for number, piece in self._pieces:
            self.line = number
            pieces.append(piece)
            self._held += len(piece)
            if self._held > ENTRY_BYTES:
                raise entry_too_large()
            if piece.endswith("\n") or "\\" not in piece[-_ESCAPE_LENGTH:]:
                break
        text = "".join(pieces)
        if "\\ud" in text or "\\uD" in text:
            text = _HALF_PAIR.sub(lambda match: match[1] or "\ufffd", text)
        return text.encode()

    def step(self) -> str:
        with self._explained():
            self.event, self._payload = next(self._events, ("", None))
        return self.event

    def members(self) -> Iterator[str]:
        """Each key of the object just opened, with the parser at the start of its value."""
        while self.step() == "map_key":
            key = self._payload
            self.step()
            yield key

    def items(self) -> Iterator[Any]:
        while self.step() != "end_array":
            self._cursor.line, self._cursor.part, self._held = self.line, "", 0
            yield self.value()

    def value(self) -> Any:
        """The value that starts at the present event. This loop is most of a file's reading."""
        if self.event not in _OPENING:
            return self._payload
        inner = outermost = _OPENING[self.event]()
        around: list[Any] = []
        key = None
        with self._explained():
            for event, payload in self._events:
                if event == "map_key":
                    key = payload
                elif event in _CLOSING:
                    if not around:
                        break
                    inner = around.pop()
                else:
                    opens = event in _OPENING
                    item = _OPENING[event]() if opens else payload
                    if isinstance(inner, list):
                        inner.append(item)
                    else:
                        inner[key] = item
                    if opens:
                        around.append(inner)
                        inner = item
                        if len(around) > _DEEPEST:
                            raise _not_json("too deep")
        return outermost

    def skip(self) -> None:
        """Pass over a value, which may be a list of any length."""
        if self.event != "start_array":
            self.value()
            return
        while self.step() != "end_array":
            self._held = 0
            self.value()

    def finish(self) -> None:
        """Text after the value is an error, which the parser finds only if it is asked for more."""
        self.step()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (ijson.JSONError, UnicodeError) as error:
            self._cursor.line, self._cursor.part = self.line, ""
            raise _not_json(str(error).splitlines()[0].rstrip(". ")) from None


def _not_json(cause: str) -> InvalidInputError:
    return InvalidInputError(
        f"this is not valid JSON ({cause}). Look for a missing quote, a stray comma, "
        "a comment or a code fence."
    )
