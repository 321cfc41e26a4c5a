"""A pack as a file: a header, a JSON object a line, and last the SHA-256 of all lines before it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import IO, Any, Literal

from pydantic_core import to_json

from stash import __version__
from stash.domain.errors import InvalidInputError
from stash.transfer.readers.cursor import Cursor

FORMAT = "stash-pack"
VERSION = 2

Contents = Literal["everything", "knowledge"]


class PackWriter:
    def __init__(self, file: IO[bytes], root: str, contents: Contents) -> None:
        self._file = file
        self._hash = sha256()
        self.records = 0
        self.size = 0
        self._write(
            {
                "format": FORMAT,
                "version": VERSION,
                "contents": contents,
                "root": root,
                "exported_at": datetime.now(UTC),
                "written_by": f"stash {__version__}",
            }
        )

    def namespace(self, fields: dict[str, Any]) -> None:
        """The records that follow are this namespace's."""
        self._write({"type": "namespace", **fields})

    def record(self, fields: dict[str, Any]) -> None:
        self.records += 1
        self._write(fields)

    def finish(self) -> str:
        digest = self._hash.hexdigest()
        self._write({"type": "end", "records": self.records, "sha256": digest})
        self._file.flush()
        return digest

    def _write(self, fields: dict[str, Any]) -> None:
        line = to_json({name: value for name, value in fields.items() if value is not None}) + b"\n"
        self._hash.update(line)
        self.size += self._file.write(line)


def is_pack(cursor: Cursor) -> bool:
    """A file that cannot be read is left for the other readers to report."""
    with suppress(InvalidInputError), cursor.naming_the_place():
        start = next((line for _, line in cursor.pieces(4096) if line.strip()), "")
        return _decoded(start).get("format") == FORMAT
    return False


def check_whole(cursor: Cursor) -> None:
    """Line ends, blank lines and a byte-order mark do not count, so a pack survives an editor."""
    hashed, last = sha256(), ""
    for line in _filled_lines(cursor):
        if last:
            hashed.update(f"{last}\n".encode())
        elif (version := _decoded(line).get("version")) not in range(1, VERSION + 1):
            raise InvalidInputError(
                f"this pack has format version {str(version)[:16]}, and this Stash reads "
                f"versions up to {VERSION}. Upgrade Stash."
            )
        last = line
    end = _decoded(last)
    if end.get("type") != "end":
        raise InvalidInputError(
            "the pack is incomplete: it does not end with its hash. Copy or export it again."
        )
    if end.get("sha256") != hashed.hexdigest():
        cursor.line = 0
        raise InvalidInputError(
            "the pack does not match its hash, so it was changed or damaged after the export. "
            "Copy or export it again."
        )


def decoded_lines(cursor: Cursor) -> Iterator[dict[str, Any]]:
    return map(_decoded, _filled_lines(cursor))


def _filled_lines(cursor: Cursor) -> Iterator[str]:
    for number, line in cursor.lines():
        if filled := line.strip():
            cursor.line = number
            yield filled


def _decoded(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
