"""A reader's place in a document, so that whatever goes wrong is named by its line."""

import io
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pydantic import ValidationError

from stash.domain.credentials import sanitise
from stash.domain.errors import InvalidInputError, TooLargeError
from stash.domain.limits import MB, describe_size
from stash.transfer.readers.dates import Dates
from stash.transfer.readers.documents import Document, reading_errors

# One line, one conversation or one record is held in memory whole.
ENTRY_BYTES = 32 * MB


class UnrecognisedError(InvalidInputError):
    """The file is in none of the formats, as opposed to having a bad row."""


class EncodingError(InvalidInputError):
    """The file is not text in the encoding that it was read in."""


@dataclass(slots=True)
class Cursor:
    document: Document
    encoding: str | None = None
    dates: Dates = field(default_factory=Dates)
    line: int = 0
    # Where inside the entry on that line, such as "message 3".
    part: str = ""
    characters_read: int = 0
    # What was not imported, and how often.
    left_out: Counter[str] = field(default_factory=Counter)
    notices: dict[str, None] = field(default_factory=dict)

    @property
    def place(self) -> str:
        steps = self.document.name, f"line {self.line}" if self.line else "", self.part
        return ", ".join(filter(None, steps))

    def pass_over(self, error: Exception) -> None:
        """Leave out a folder's file that cannot be read, and say which and why."""
        self.left_out["files that cannot be read"] += 1
        self.notices[sanitise(f"{self.place}: {error}")] = None

    def _encoding(self, start: bytes) -> str:
        is_marked = start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        return self.encoding or ("utf-16" if is_marked else "utf-8")

    def opening(self) -> str:
        """The first few words, for telling formats apart."""
        start = self.document.start()
        return start.decode(self._encoding(start), "ignore").removeprefix("\ufeff").lstrip()

    @contextmanager
    def naming_the_place(self) -> Iterator[None]:
        """Give the file and line in any error, and turn a library's errors into Stash's."""
        with reading_errors(self.document.name):
            try:
                yield
            except (InvalidInputError, TooLargeError) as error:
                raise type(error)(f"{self.place}: {error} Nothing was imported.") from None
            except (ValidationError, RecursionError) as error:
                problem = _first_problem(error)
                raise InvalidInputError(f"{self.place}: {problem} Nothing was imported.") from None

    def pieces(self, longest: int) -> Iterator[tuple[int, str]]:
        """From the start, each line with its number. A longer line comes in several pieces."""
        number, self.characters_read = 1, 0
        encoding = self._encoding(self.document.start())
        with io.TextIOWrapper(self.document.open(), encoding, "surrogateescape") as text:
            try:
                while piece := text.readline(longest):
                    # Bytes that did not decode were escaped, and fail here, on their own line.
                    piece.encode()
                    self.characters_read += len(piece)
                    yield number, piece.removeprefix("\ufeff") if number == 1 else piece
                    number += piece.endswith("\n")
            except UnicodeError:
                self.line, self.part = number, ""
                raise EncodingError(
                    f"this is not {encoding.upper()} text. Save the file "
                    "as UTF-8, or give its encoding, as in --encoding cp1252 or --encoding utf-16."
                ) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, line in self.pieces(ENTRY_BYTES + 1):
            if len(line) > ENTRY_BYTES:
                self.line = number
                raise entry_too_large()
            yield number, line


def entry_too_large() -> TooLargeError:
    return TooLargeError(f"this entry is over the limit of {describe_size(ENTRY_BYTES)}: split it.")


def _first_problem(error: ValidationError | RecursionError) -> str:
    if isinstance(error, RecursionError):
        return "it is too deep."
    problem = error.errors(include_url=False, include_input=False)[0]
    where = ".".join(str(step)[:64] for step in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {message}." if where else f"{message}."
