"""Checks a whole pack, and keeps it cleaned and masked on disk, before anything is written."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any

from stash.domain.errors import InvalidInputError
from stash.domain.records import Kind
from stash.store.kinds import KINDS
from stash.transfer.packs.format import Header, Namespace, Record
from stash.transfer.packs.lines import check_whole, decoded_lines, is_pack
from stash.transfer.progress import Progress
from stash.transfer.readers.cursor import Cursor
from stash.transfer.readers.documents import Document

_KINDS = list(Kind)


@dataclass(slots=True)
class Section:
    """One namespace's records. Only their ids and kinds are in memory."""

    namespace: Namespace
    file: IO[bytes]
    start: int
    ids: "array[int]" = field(default_factory=lambda: array("q"))
    kinds: bytearray = field(default_factory=bytearray)

    def lines(self) -> Iterator[bytes]:
        self.file.seek(self.start)
        return islice(iter(self.file.readline, b""), len(self.ids))

    def place_of(self, pack_id: int | None) -> int | None:
        place = bisect_left(self.ids, pack_id or 0)
        return place if place < len(self.ids) and self.ids[place] == pack_id else None

    def kind_at(self, place: int) -> Kind:
        return _KINDS[self.kinds[place]]


@dataclass(frozen=True, slots=True)
class Verified:
    root: str
    sections: dict[str, Section]

    @property
    def records(self) -> int:
        return sum(len(section.ids) for section in self.sections.values())


def find_pack(listed: Sequence[Sequence[Document]], encoding: str | None) -> Cursor | None:
    """Return a cursor on the sources if they are one pack, zipped or not."""
    if len(listed) != 1 or len(listed[0]) != 1:
        return None
    cursor = Cursor(listed[0][0], encoding)
    return cursor if is_pack(cursor) else None


def verify(cursor: Cursor, spool: IO[bytes], progress: Progress) -> Verified:
    with cursor.naming_the_place():
        check_whole(cursor)
        return _verify(cursor, spool, progress)


def _verify(cursor: Cursor, spool: IO[bytes], progress: Progress) -> Verified:
    lines = decoded_lines(cursor)
    header = Header.model_validate(next(lines))
    pack = Verified(header.root, {})
    section, ahead = None, _Ahead()
    for line in lines:
        if line.get("type") in ("namespace", "end") and section:
            ahead.check(section, cursor)
        if line.get("type") == "end":
            break
        if line.get("type") == "namespace":
            namespace = Namespace.model_validate(line)
            if namespace.path in pack.sections:
                raise InvalidInputError(f"the namespace {namespace.path} comes twice.")
            section, ahead = Section(namespace, spool, spool.tell()), _Ahead()
            pack.sections[namespace.path] = section
            continue
        record = Record.model_validate(line)
        if section is None or (section.ids and record.id <= section.ids[-1]):
            raise InvalidInputError("records follow their namespace, in the order of their ids.")
        if header.version == 1:
            # Nothing had yet looked for its updates and standing statements.
            record.queued = not record.waiting
        section.ids.append(record.id)
        section.kinds.append(_KINDS.index(record.type))
        ahead.add(record, cursor.line)
        spool.write(record.model_dump_json(exclude_none=True).encode() + b"\n")
        progress("Verifying", cursor.characters_read, cursor.document.size)
    if line.get("records") != pack.records or next(lines, None) is not None:
        raise InvalidInputError("the pack does not hold the records that its last line counts.")
    return pack


class _Ahead:
    """What records name, which can be checked only once their whole namespace is read."""

    _ANY = len(_KINDS)

    def __init__(self) -> None:
        # Triples of the line, the id that it names, and the kind that this must have.
        self._named = array("q")

    def add(self, record: Record, line: int) -> None:
        kinds: dict[Any, Kind | None] = {
            source.source_id: Kind.EPISODE if source.evidence else None
            for source in record.sources
            if source.source_id
        }
        kinds |= {record.details[name]: kind for name, kind in KINDS[record.type].needs.items()}
        for pack_id, kind in kinds.items():
            self._named.extend((line, pack_id, _KINDS.index(kind) if kind else self._ANY))

    def check(self, section: Section, cursor: Cursor) -> None:
        for line, pack_id, kind in zip(*[iter(self._named)] * 3, strict=True):
            place = section.place_of(pack_id)
            if place is None or kind not in (self._ANY, section.kinds[place]):
                cursor.line = line
                wanted = "record" if kind == self._ANY else _KINDS[kind]
                raise InvalidInputError(f"its namespace has no {wanted} {pack_id} to rest on.")
