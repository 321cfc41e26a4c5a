"""Reads and checks every row before any is stored, keeping them on disk meanwhile."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO

from pydantic import ValidationError

from stash.domain import limits, paths
from stash.domain.credentials import MASK
from stash.domain.episodes import NewEpisode, admit
from stash.domain.errors import InvalidInputError, TooLargeError
from stash.domain.text import clean_text
from stash.transfer.progress import Progress
from stash.transfer.readers.cursor import Cursor, UnrecognisedError, first_problem
from stash.transfer.readers.dates import DateOrder, Dates
from stash.transfer.readers.documents import Document, Source, documents
from stash.transfer.readers.formats import Format, ProjectOf, read_items
from stash.transfer.readers.items import ITEM, ITEMS_HEADER, Item

_MOST_TAGS = 100
_CAUSES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class ReadOptions:
    format: Format | None = None
    encoding: str | None = None
    dates: DateOrder | None = None
    # Whether a row corrects the episode that has its `ref`, where `remember` would refuse it.
    correct: bool = False
    project_of: ProjectOf | None = None


@dataclass(slots=True)
class Staged:
    """A file of items, one a line after the header."""

    file: IO[bytes]
    count: int = 0
    masked: int = 0
    namespaces: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)

    def lines(self) -> Iterator[bytes]:
        self.file.seek(len(ITEMS_HEADER))
        return iter(self.file.readline, b"")

    @property
    def notices(self) -> list[str]:
        masked = f"Credentials were masked as {MASK} in {self.masked:,} of the texts."
        return [masked] * bool(self.masked) + left_out_notices(self.left_out)


def left_out_notices(left_out: Counter[str]) -> list[str]:
    causes = [f"{cause} ({count:,})" for cause, count in left_out.most_common(_CAUSES_SHOWN)]
    return [f"Left out: {', '.join(causes)}."] if causes else []


def stage(
    sources: Sequence[Source], options: ReadOptions, file: IO[bytes], progress: Progress
) -> Staged:
    staged = Staged(file)
    file.write(ITEMS_HEADER)
    for source in sources:
        with opened(source) as found:
            done, total = 0, sum(document.size for document in found)
            for document in found:
                for read in _stage_document(document, options, staged):
                    progress("Reading", done + read, total)
                done += document.size
                progress("Reading", done, total)
    if not staged.count:
        causes = left_out_notices(staged.left_out)
        raise InvalidInputError(
            " ".join(["There is nothing to import: no text was found.", *causes])
        )
    return staged


@contextmanager
def opened(source: Source) -> Iterator[list[Document]]:
    try:
        with documents(source) as found:
            yield found
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InvalidInputError(
            f"{source.name} cannot be read as a zip archive ({error}). Download or unpack it again."
        ) from None
    except OSError as error:
        raise InvalidInputError(f"{error.filename or source.name}: {error.strerror}.") from None


@contextmanager
def naming_the_place(cursor: Cursor) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        raise type(error)(f"{cursor.place}: {error} Nothing was imported.") from None
    except (ValidationError, RecursionError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else "it is too deep."
        raise InvalidInputError(f"{cursor.place}: {problem} Nothing was imported.") from None


def _stage_document(document: Document, options: ReadOptions, staged: Staged) -> Iterator[int]:
    """Yields how much of the document was read. A second pass follows if later dates settle what
    earlier ones meant."""
    start, count, masked = staged.file.tell(), staged.count, staged.masked
    dates = Dates(options.dates)
    for last_pass in (False, True):
        cursor = Cursor(document, options.encoding, dates)
        with naming_the_place(cursor):
            try:
                for item in read_items(cursor, options.format, options.project_of):
                    if last_pass and dates.doubtful:
                        raise _ambiguous(dates)
                    _keep(item, cursor, options, staged)
                    yield cursor.characters_read
            except UnrecognisedError:
                if not document.found:
                    raise
                cursor.left_out[f"{document.suffix[:16] or 'other'} files"] += 1
        if not dates.doubtful:
            staged.left_out += cursor.left_out
            return
        dates.doubtful, staged.count, staged.masked = None, count, masked
        staged.file.seek(start)
        staged.file.truncate()


def _ambiguous(dates: Dates) -> InvalidInputError:
    choices = " or ".join(f"--dates {order}" for order in dates.orders)
    return InvalidInputError(
        f"the date {dates.doubtful} is ambiguous, and no other in the file shows whether the day "
        f"or the month comes first. Give {choices}."
    )


def _keep(item: Item, cursor: Cursor, options: ReadOptions, staged: Staged) -> None:
    episode = admit(item.episode)
    _check(episode)
    staged.masked += episode.content.count(MASK) > item.episode.content.count(MASK)
    item = replace(
        item,
        episode=episode,
        if_changed="correct"
        if options.correct and item.if_changed == "refuse"
        else item.if_changed,
        place=clean_text(item.place or cursor.place)[-limits.LABEL_BYTES :],
        namespace=paths.normalise(item.namespace),
    )
    staged.file.write(ITEM.dump_json(item, exclude_defaults=True, warnings=False) + b"\n")
    staged.count += 1
    staged.namespaces.add(item.namespace)


def _check(episode: NewEpisode) -> None:
    if not (episode.content.strip() and episode.ref):
        raise InvalidInputError("there is no text.")
    if max(len(episode.tags), len(episode.claims)) > _MOST_TAGS:
        raise TooLargeError(f"a row has at most {_MOST_TAGS} tags and {_MOST_TAGS} facts.")
    for claim in episode.claims:
        for text in (claim.entity, claim.property, claim.value):
            limits.check_size("facts", text, limits.LABEL_BYTES)
        if not 0 <= (claim.confidence or 0) <= 1:
            raise InvalidInputError("facts: a confidence is between 0 and 1.")
