"""Reads the files of an import as a stream of checked and masked items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from hashlib import file_digest, sha256
from itertools import islice
from typing import IO

from stash import __version__
from stash.domain import limits, paths
from stash.domain.credentials import MASK, sanitise
from stash.domain.episodes import NewEpisode, admit
from stash.domain.errors import InvalidInputError, TooLargeError
from stash.domain.text import clean_text
from stash.transfer.progress import Progress
from stash.transfer.readers.cursor import Cursor, UnrecognisedError
from stash.transfer.readers.dates import DateOrder, Dates
from stash.transfer.readers.documents import IMPORT_BYTES, TOO_LARGE, Document, reading_errors
from stash.transfer.readers.formats import SUFFIXES, Format, ProjectOf, read_items
from stash.transfer.readers.items import ITEM, ITEMS_HEADER, Item
from stash.transfer.readers.selection import reasons_to_skip

_MOST_TAGS = 100
_CAUSES_SHOWN = 20
_normalised = lru_cache(maxsize=64)(paths.normalise)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    format: Format | None = None
    encoding: str | None = None
    dates: DateOrder | None = None
    # Whether a row corrects the episode that has its `ref`, where `remember` would refuse it.
    correct: bool = False
    project_of: ProjectOf | None = None


@dataclass(slots=True)
class Tally:
    """What one pass over the files has found so far."""

    count: int = 0
    masked: int = 0
    namespaces: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    remarks: dict[str, None] = field(default_factory=dict)

    @property
    def notices(self) -> list[str]:
        masked = f"Credentials were masked as {MASK} in {self.masked:,} of the texts."
        remarks = list(self.remarks)[:_CAUSES_SHOWN]
        return [masked] * bool(self.masked) + left_out_notices(self.left_out) + remarks


def left_out_notices(left_out: Counter[str]) -> list[str]:
    causes = [f"{cause} ({count:,})" for cause, count in left_out.most_common(_CAUSES_SHOWN)]
    if more := len(left_out) - len(causes):
        causes.append(f"and {more:,} more such")
    return [sanitise(f"Left out: {', '.join(causes)}.")] if causes else []


class Intake:
    """The chosen files of each source. All of its methods block, so they belong in a thread."""

    def __init__(self, listed: Sequence[Sequence[Document]], options: ReadOptions) -> None:
        self.options, self.tally = options, Tally()
        self._documents: list[Document] = []
        self._skipped: Counter[str] = Counter()
        for found in listed:
            for document, reason in zip(found, reasons_to_skip(found), strict=True):
                if reason:
                    self._skipped[reason] += 1
                else:
                    self._documents.append(document)
        self.size = sum(document.size for document in self._documents)
        if self.size > IMPORT_BYTES:
            raise TooLargeError(TOO_LARGE)

    def fingerprint(self) -> str:
        """A hash that is the same only if a pass would give the same items."""
        options = replace(self.options, project_of=None), bool(self.options.project_of)
        hashed = sha256(ascii((__version__, options)).encode())
        for document in self._documents:
            hashed.update(ascii((document.identity, document.found)).encode())
            if not document.found or document.suffix in SUFFIXES:
                with reading_errors(document.name), document.open() as file:
                    hashed.update(file_digest(file, "sha256").digest())  # type: ignore[call-overload]
        return hashed.hexdigest()

    def items(self, progress: Progress) -> Iterator[Item]:
        self.tally, done = Tally(left_out=self._skipped.copy()), 0
        for document in self._documents:
            for item, read in self._read(document):
                progress("Reading", done + read, self.size)
                yield item
            done += document.size
        progress("Reading", done, self.size)
        if not self.tally.count:
            nothing = "There is nothing to import: no text was found."
            raise InvalidInputError(" ".join([nothing, *self.tally.notices]))

    def write(self, file: IO[bytes], progress: Progress) -> None:
        """Write all items as one file, which an import reads like any other."""
        file.write(ITEMS_HEADER)
        for item in self.items(progress):
            file.write(ITEM.dump_json(item, exclude_defaults=True, warnings=False) + b"\n")

    def _read(self, document: Document) -> Iterator[tuple[Item, int]]:
        """Each item, with how much of the document was read.

        From an ambiguous date on, items wait for a second pass, as a later date may settle it.
        """
        dates, given = Dates(self.options.dates), 0
        for last_pass in (False, True):
            cursor = Cursor(document, self.options.encoding, dates)
            with cursor.naming_the_place():
                try:
                    items = read_items(cursor, self.options.format, self.options.project_of)
                    for item in islice(items, given, None):
                        if not dates.doubtful:
                            given += 1
                            yield self._admit(item, cursor), cursor.characters_read
                        elif last_pass:
                            raise _ambiguous(dates)
                except UnrecognisedError:
                    if not document.found:
                        raise
                    cursor.left_out[f"{document.suffix[:16] or 'other'} files"] += 1
            if not dates.doubtful:
                self.tally.left_out.update(cursor.left_out)
                self.tally.remarks |= cursor.notices
                return
            dates.doubtful = None

    def _admit(self, item: Item, cursor: Cursor) -> Item:
        episode = admit(item.episode)
        _check(episode)
        may_correct = self.options.correct and item.if_changed == "refuse"
        place = clean_text(item.place or cursor.place)[-limits.LABEL_BYTES :]
        namespace = _normalised(item.namespace)
        self.tally.count += 1
        self.tally.masked += episode.content.count(MASK) > item.episode.content.count(MASK)
        self.tally.namespaces.add(namespace)
        if_changed = "correct" if may_correct else item.if_changed
        return Item(episode, if_changed, place, namespace, item.titled)


def _ambiguous(dates: Dates) -> InvalidInputError:
    choices = " or ".join(f"--dates {order}" for order in dates.orders)
    return InvalidInputError(
        f"the date {dates.doubtful} is ambiguous, and no other in the file shows whether the day "
        f"or the month comes first. Give {choices}."
    )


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
