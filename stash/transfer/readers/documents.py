"""The files that a path stands for: itself, or what a folder or a zip archive holds."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from stash.domain.errors import TooLargeError
from stash.domain.limits import KB, MB

IMPORT_BYTES = 4096 * MB
TOO_LARGE = "An import is limited to 4 GB: import it in parts."

# ChatGPT splits a large export into conversations-000.json, conversations-001.json and so on.
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_ZIP = b"PK\x03\x04"
# These are zip archives too, of nothing that a person wrote as text.
_OFFICE = (".xlsx", ".docx", ".ods", ".odt")
_NOT_CONTENT = re.compile(r"\..*|__MACOSX|node_modules")


@dataclass(frozen=True, slots=True)
class Document:
    # What messages call it.
    name: str
    # What says that a later import means the same file.
    identity: str
    size: int
    modified: datetime | None
    open: Callable[[], IO[bytes]]
    # Found in a folder or an archive, where not every file is meant to be imported.
    found: bool = False

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(KB)


class Upload(NamedTuple):
    """A temporary file with no path, so that a killed process leaves no text behind."""

    name: str
    file: IO[bytes]

    def open(self) -> IO[bytes]:
        """From the start. Readers take turns, because they share the position."""
        self.file.flush()
        reader = os.fdopen(os.dup(self.file.fileno()), "rb")
        reader.seek(0)
        return reader


Source = Path | Upload


@contextmanager
def documents(source: Source) -> Iterator[list[Document]]:
    if isinstance(source, Upload):
        size = source.file.seek(0, os.SEEK_END)
        document = Document(source.name, source.name, size, None, source.open)
    elif source.is_dir():
        yield _chosen(list(_in_folder(source)))
        return
    else:
        document = _on_disk(source, source.name, found=False)
    if document.start().startswith(_ZIP) and document.suffix not in _OFFICE:
        with document.open() as file, zipfile.ZipFile(file) as archive:
            yield _chosen(list(_in_archive(archive, document.identity)))
    else:
        yield _within_limit([document])


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _on_disk(path: Path, name: str, found: bool) -> Document:
    status = path.stat()
    modified = datetime.fromtimestamp(status.st_mtime, UTC)
    identity = str(path.resolve())
    return Document(name, identity, status.st_size, modified, partial(_open, path), found)


def _in_folder(folder: Path) -> Iterator[Document]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not _NOT_CONTENT.fullmatch(name)]
        for path in (Path(parent, name) for name in names if not _NOT_CONTENT.fullmatch(name)):
            if path.is_file():
                yield _on_disk(path, path.relative_to(folder).as_posix(), found=True)


def _in_archive(archive: zipfile.ZipFile, identity: str) -> Iterator[Document]:
    for member in archive.infolist():
        name = member.filename
        if member.is_dir() or any(map(_NOT_CONTENT.fullmatch, PurePosixPath(name).parts)):
            continue
        if member.flag_bits & 1:
            raise zipfile.BadZipFile("it has a password")
        modified = None
        with suppress(ValueError):
            modified = datetime(*member.date_time, tzinfo=UTC)
        opener = partial(archive.open, member)
        yield Document(name, f"{identity}/{name}", member.file_size, modified, opener, found=True)


def _chosen(found: list[Document]) -> list[Document]:
    """Of a ChatGPT or Claude export, the conversations: the rest is about the account."""
    found.sort(key=lambda document: document.name)
    top = min((len(document.path.parts) for document in found), default=0)
    at_top = [document for document in found if len(document.path.parts) == top]
    export = [document for document in at_top if _CONVERSATIONS.fullmatch(document.path.name)]
    has_notes = any(document.suffix == ".md" for document in at_top)
    return _within_limit(export if export and not has_notes else found)


def _within_limit(chosen: list[Document]) -> list[Document]:
    if sum(document.size for document in chosen) > IMPORT_BYTES:
        raise TooLargeError(TOO_LARGE)
    return chosen
