"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from stash.domain.errors import InvalidInputError
from stash.domain.limits import EPISODE_BYTES, KB
from stash.transfer.readers.cursor import Cursor, UnrecognisedError
from stash.transfer.readers.items import Item
from stash.transfer.readers.rows import Rows, field_of, fields_of

_SEPARATORS = ",;\t|"
# With one column there is no separator, and a comma belongs to the text.
_NO_SEPARATOR = "\x1f"
_LINES_ABOVE_HEADER = 30
_FENCE = "```"


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_table(cursor: Cursor) -> Iterator[Item]:
    header = _find_header(cursor)
    # Of two columns with one name, the second is named in the notice as `name (3)`.
    names = [
        name if name and header.names.index(name) == place else f"{name} ({place + 1})".strip()
        for place, name in enumerate(header.names)
    ]
    rows = Rows(cursor, "column")
    for cells in _rows(cursor, header):
        if any(cells[len(header.names) :]):
            raise InvalidInputError(
                f"this row has {len(cells)} cells and the header {len(header.names)}. "
                f"Put quotes around a text that holds {header.separator!r}."
            )
        filled = {name: cell or None for name, cell in zip_longest(names, cells[: len(names)])}
        if item := rows.read(filled, {}):
            yield item


def _find_header(cursor: Cursor) -> _Header:
    """The first line that names the text's column, unless it is a title above a wider table."""
    lines = [line for _, line in islice(cursor.pieces(64 * KB), _LINES_ABOVE_HEADER)]
    best = None
    for place, line in enumerate(lines):
        for separator in _SEPARATORS:
            names = _cells(line, separator)
            if "content" not in fields_of(dict.fromkeys(names, "")):
                continue
            known = [name for name in names if field_of(name)]
            above = _cells(lines[place - 1], separator) if place else []
            # Under a line as wide, this is a row that happens to hold a word such as "message".
            if len(above) >= len(names) > len(known):
                continue
            below = [len(_cells(row, separator)) for row in lines[place + 1 :] if row.strip()]
            width = min(len(names), max(below, default=len(known)))
            if best is None or width > len(best.names):
                best = _Header(place + 1, separator if len(names) > 1 else _NO_SEPARATOR, names)
    if best is None:
        raise UnrecognisedError(
            "no header names the column with the text. Add a header row, and call that column "
            "content, text, message or note."
        )
    return best


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells, up to the last that is filled."""
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rows(cursor: Cursor, header: _Header) -> Iterator[list[str]]:
    csv.field_size_limit(2 * EPISODE_BYTES)
    lines = (line for number, line in cursor.lines() if number > header.line)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    while True:
        cursor.line = header.line + reader.line_num + 1
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise InvalidInputError(
                f"this row is not valid CSV ({error}). Check that its quotes are closed, that a "
                'quote inside a text is doubled (""), and that no text is over 1 MB.'
            ) from None
        if any(cells) and cells != [_FENCE]:
            yield cells
