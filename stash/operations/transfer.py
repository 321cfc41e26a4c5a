"""Packs, imports and rollbacks. Files too large for a call come through the same functions."""

import asyncio
import codecs
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Annotated

from pydantic import AfterValidator
from typing_extensions import TypedDict

from stash.dispatch.arguments import (
    AnyCase,
    Arguments,
    ById,
    InNamespaces,
    Label,
    Page,
    Path,
    text_within,
)
from stash.dispatch.call import Call
from stash.dispatch.invoke import accounted, find_operation, require_scope
from stash.dispatch.registry import operation
from stash.domain import limits, paths
from stash.domain.access import Caller, Scope
from stash.domain.credentials import sanitise
from stash.domain.errors import NotFoundError
from stash.runtime import Runtime
from stash.transfer.episodes import import_episodes
from stash.transfer.ledger import Destination, Import, repeat
from stash.transfer.packs.exporting import Exported, export
from stash.transfer.packs.importing import import_verified
from stash.transfer.packs.lines import Contents
from stash.transfer.packs.verifying import find_pack, verify
from stash.transfer.progress import Progress, in_thread, silent
from stash.transfer.readers.dates import DateOrder
from stash.transfer.readers.documents import Source, Upload, documents
from stash.transfer.readers.formats import Format, ProjectOf
from stash.transfer.readers.intake import Intake, ReadOptions
from stash.transfer.readers.rows import digest
from stash.transfer.rollback import roll_back


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise ValueError("name a text encoding, such as cp1252 or utf-16") from None


@contextmanager
def performing(runtime: Runtime, caller: Caller, name: str) -> Iterator[Call]:
    """A call under an operation's name and scope, for work on a file."""
    with accounted(name):
        require_scope(caller, find_operation(name))
        yield Call(runtime, caller, name)


class ImportOptions(Arguments):
    namespace: Path | None = None
    """Where it goes. Unset: /, or for a pack the path that it was exported from."""
    name: Label = "upload"
    """What the ledger calls it: the file's name."""
    trusted: bool = False
    """Let a pack's facts supersede local ones. Otherwise a conflict is an open contradiction."""
    dry_run: bool = False
    """Report what would happen, and change nothing."""


class ImportFile(ImportOptions):
    format: Annotated[Format | None, AnyCase] = None
    encoding: Annotated[Label, AfterValidator(_text_encoding)] | None = None
    dates: Annotated[DateOrder | None, AnyCase] = None
    correct: bool = False
    # Of the files that the command line read. With an empty body, it asks whether to send them.
    fingerprint: Label | None = None

    def read_options(self, project_of: ProjectOf | None = None) -> ReadOptions:
        return ReadOptions(self.format, self.encoding, self.dates, self.correct, project_of)


async def import_files(
    call: Call,
    sources: Sequence[Source],
    arguments: ImportFile,
    progress: Progress = silent,
    project_of: ProjectOf | None = None,
) -> Import:
    """Only the command line passes paths or `project_of`: a server reads nothing but uploads."""

    def destination(default: str) -> Destination:
        namespace = call.absolute(arguments.namespace or default)
        name = sanitise(arguments.name)
        return Destination(
            call.runtime, call.actor, namespace, name, arguments.trusted, arguments.dry_run
        )

    with ExitStack() as stack:
        listed = await asyncio.to_thread(stack.enter_context, documents(sources))
        if cursor := await asyncio.to_thread(find_pack, listed, arguments.encoding):
            spool = stack.enter_context(TemporaryFile())
            pack = await in_thread(partial(verify, cursor, spool), progress)
            done = await import_verified(destination(pack.root), pack, progress)
        else:
            intake = await asyncio.to_thread(Intake, listed, arguments.read_options(project_of))
            files = arguments.fingerprint or await asyncio.to_thread(intake.fingerprint)
            to = destination(paths.ROOT)
            to = replace(to, fingerprint=digest(to.namespace, files))
            if entry := await repeat(to):
                call.notices.append("The files have not changed since they were last imported.")
                return entry
            if arguments.fingerprint and not intake.size:
                raise NotFoundError("No import of these files stands. Send them.")
            done = await import_episodes(to, intake, progress)
            call.notices.extend(intake.tally.notices)
    if done.forgotten:
        call.notices.append(f"Left out because they were forgotten here: {done.forgotten:,}.")
    return done.result


class ImportPack(ImportOptions):
    pack: Annotated[str, text_within(limits.REQUEST_BYTES)]
    """The text of a pack, as export_pack gave it."""


@operation(Scope.ADMIN, audience="people", verbatim=True)
async def import_pack(call: Call, arguments: ImportPack) -> Import:
    """Verify a pack and import all of it or nothing. The id in the result is what rollback takes.
    A larger pack, or a file of any other format, is the body of POST /v1/files/import."""
    with TemporaryFile() as file:
        await asyncio.to_thread(file.write, arguments.pack.encode(errors="replace"))
        options = ImportFile(**arguments.model_dump(exclude={"pack"}))
        return await import_files(call, [Upload(options.name, file)], options)


class ExportPack(InNamespaces):
    knowledge_only: bool = False
    """Leave out episodes, quotes, history and goals: a skill pack."""


async def export_file(
    call: Call,
    arguments: ExportPack,
    file: IO[bytes],
    progress: Progress = silent,
    limit: int | None = None,
) -> Exported:
    named = [call.absolute(path) for path in arguments.namespaces]
    contents: Contents = "knowledge" if arguments.knowledge_only else "everything"
    return await export(call.runtime, named, call.caller.root, contents, file, progress, limit)


class Pack(TypedDict):
    pack: str
    records: int
    sha256: str


@operation(Scope.READ, audience="people", verbatim=True)
async def export_pack(call: Call, arguments: ExportPack) -> Pack:
    """The namespaces' records with their provenance, as hashed JSON Lines. Nothing forgotten is in
    it. A pack over 12 MB comes from GET /v1/files/export."""
    with TemporaryFile() as file:
        # Escaped as a JSON string, it must still fit a request.
        exported = await export_file(call, arguments, file, limit=limits.REQUEST_BYTES * 3 // 4)
        file.seek(0)
        return {"pack": (await asyncio.to_thread(file.read)).decode(), **exported}


@operation(Scope.READ, audience="people")
async def list_imports(call: Call, arguments: Page) -> list[Import]:
    """The ledger of imports, newest first."""
    async with call.runtime.database.connect() as connection:
        return await connection.rows(
            "imports.page",
            paths=[call.absolute(path) for path in arguments.namespaces],
            limit=arguments.limit,
            offset=arguments.offset,
        )


class RolledBack(Import):
    erased: int


@operation(Scope.ADMIN, audience="people", destructive=True)
async def rollback(call: Call, arguments: ById) -> RolledBack:
    """Undo an import: erase what it alone brought and all that was derived from that, and let what
    it superseded, disputed or reinforced be as it was."""
    async with call.runtime.database.connect() as connection:
        found = await connection.row("imports.get", id=arguments.id)
    if not (found and call.sees(found["namespace"])):
        raise NotFoundError(
            f"id: there is no import {arguments.id}. Take the id from the list of imports."
        )
    entry, erased, kept = await roll_back(call.runtime, call.actor, arguments.id)
    for heir, count in kept.items():
        call.notices.append(f"{count:,} of its records stay, because import {heir} holds them too.")
    return {**entry, "erased": erased}
