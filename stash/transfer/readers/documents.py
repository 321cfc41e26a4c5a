"""The files that a path stands for: itself, or what a folder or a zip archive holds."""

import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from stash.domain.errors import InvalidInputError
from stash.domain.limits import KB, MB

IMPORT_BYTES = 4096 * MB
TOO_LARGE = "An import is limited to 4 GB: import it in parts."

_ZIP = b"PK\x03\x04"
# These are zip archives too, of nothing that a person wrote as text.
_OFFICE = (".xlsx", ".docx", ".ods", ".odt")
_DEEPEST_ARCHIVE = 3
_NOT_CONTENT = re.compile(r"\..*|__MACOSX|node_modules")


@dataclass(frozen=True)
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
    # How many archives it lies in.
    depth: int = 0

    @cached_property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def is_nested(self) -> bool:
        """Whether it is in an archive that was itself found in the source."""
        return ".zip/" in self.name.lower() and self.depth > 0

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
def documents(sources: Sequence[Source]) -> Iterator[list[list[Document]]]:
    """Open the sources, and list the files of each."""
    with ExitStack() as stack:
        listed = []
        for source in sources:
            with reading_errors(source.name):
                listed.append(sorted(_of_source(source, stack), key=lambda found: found.name))
        yield listed


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InvalidInputError(
            f"{name} cannot be read as a zip archive ({error}). Download or unpack it again."
        ) from None
    except OSError as error:
        raise InvalidInputError(f"{error.filename or name}: {error.strerror}.") from None


def _of_source(source: Source, stack: ExitStack) -> list[Document]:
    if isinstance(source, Upload):
        size = source.file.seek(0, os.SEEK_END)
        document = Document(source.name, source.name, size, None, source.open)
    elif source.is_dir():
        return _with_archives_open(list(_in_folder(source)), stack)
    else:
        document = _on_disk(source, source.name, found=False)
    if document.start().startswith(_ZIP) and document.suffix not in _OFFICE:
        return _with_archives_open(list(_in_archive(document, stack)), stack)
    return [document]


def _with_archives_open(found: list[Document], stack: ExitStack) -> list[Document]:
    """Add the files of archives inside the source. One that does not open stays a single file."""
    opened, room = [], IMPORT_BYTES
    while found:
        document = found.pop()
        if document.suffix == ".zip" and document.depth < _DEEPEST_ARCHIVE:
            room -= document.size if document.depth else 0
            with suppress(zipfile.BadZipFile):
                if room >= 0:
                    found += list(_in_archive(document, stack))
                    continue
        opened.append(document)
    return opened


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


def _in_archive(outer: Document, stack: ExitStack) -> Iterator[Document]:
    file: IO[bytes] = stack.enter_context(outer.open())
    if outer.depth:
        # A compressed member is read again from its start whenever a reader seeks back.
        member_file, file = file, stack.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(member_file, file)
    archive = stack.enter_context(zipfile.ZipFile(file))
    for member in archive.infolist():
        path = member.filename
        if member.is_dir() or any(map(_NOT_CONTENT.fullmatch, PurePosixPath(path).parts)):
            continue
        if member.flag_bits & 1:
            raise zipfile.BadZipFile("it has a password")
        modified = None
        with suppress(ValueError):
            modified = datetime(*member.date_time, tzinfo=UTC)
        name, identity = f"{outer.name}/{path}" if outer.found else path, f"{outer.identity}/{path}"
        opener = partial(archive.open, member)
        yield Document(name, identity, member.file_size, modified, opener, True, outer.depth + 1)
