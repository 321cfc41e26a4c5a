"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterator
from itertools import islice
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
    columns = fields_of({name: place for place, name in enumerate(header.names)})
    used = {header.names[place]: place for place in columns.values()}
    unused = {place: name for place, name in enumerate(header.names) if place not in used.values()}
    rows = Rows(cursor)
    for cells in _rows(cursor, header):
        if any(cells[len(header.names) :]):
            raise InvalidInputError(
                f"this row has {len(cells)} cells and the header {len(header.names)}. "
                f"Put quotes around a text that holds {header.separator!r}."
            )
        for place, name in unused.items():
            if place < len(cells) and cells[place]:
                cursor.left_out[f"values in the column {name[:64]!r}"] += 1
        row = {name: cells[place] for name, place in used.items() if place < len(cells)}
        if item := rows.read(row, {}):
            yield item


def _find_header(cursor: Cursor) -> _Header:
    """The line near the top that names the most fields, the text among them."""
    best, best_score = None, (0, 0)
    for number, line in islice(cursor.pieces(64 * KB), _LINES_ABOVE_HEADER):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            fields = dict(sorted(filter(None, map(field_of, names)), reverse=True))
            score = len(fields), sum(map(bool, names))
            if "content" in fields and score > best_score:
                best_score = score
                best = _Header(number, separator if len(names) > 1 else _NO_SEPARATOR, names)
    if best is None:
        raise UnrecognisedError(
            "no header names the column with the text. Add a header row, and call that column "
            "content, text, message or note."
        )
    while not best.names[-1]:
        best.names.pop()
    return best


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
