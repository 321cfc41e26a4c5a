"""Imports and exports for the command line, through a server or in this process.

Files, folders and databases are always read here. A server gets only what was read.
"""

import asyncio
import json
import shutil
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import urlencode

import click
from pydantic_core import to_jsonable_python

from stash.cli.backend import remote_or_local
from stash.cli.process import run
from stash.cli.progress import PATIENCE_SECONDS
from stash.client.projects import project_namespace
from stash.client.transport import Reply, Transport
from stash.dispatch.call import Call
from stash.dispatch.invoke import local_caller
from stash.dispatch.validation import read_arguments
from stash.domain.credentials import sanitise
from stash.domain.errors import InvalidInputError, NotFoundError, StashError, UnavailableError
from stash.domain.limits import MB
from stash.operations.transfer import (
    ExportPack,
    ImportFile,
    export_file,
    import_files,
    performing,
)
from stash.runtime import Runtime
from stash.transfer.go_stash import pack_go_stash
from stash.transfer.packs.verifying import find_pack
from stash.transfer.progress import Progress
from stash.transfer.readers.documents import Source, Upload, documents
from stash.transfer.readers.intake import Intake

_DATABASE_SCHEMES = ("postgres://", "postgresql://")


def import_named(named: Sequence[str], given: dict[str, Any], progress: Progress) -> Reply:
    """Each of `named` is a path, `-` for standard input, or a Go Stash database's URL."""
    with ExitStack() as stack:
        notices: list[str] = []
        sources = [stack.enter_context(_source(name, notices, progress)) for name in named]
        others = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        name = sanitise(sources[0].name or "folder") + others
        arguments = read_arguments(ImportFile, {**given, "name": name})
        # As the hooks do, so that a transcript's turns are not stored twice.
        project_of = None if arguments.namespace else project_namespace

        def upload(transport: Transport) -> Reply:
            with documents(sources) as listed:
                if pack := find_pack(listed, arguments.encoding):
                    with pack.document.open() as file:
                        return _upload(transport, file, pack.document.size, arguments, progress)
                intake = Intake(listed, arguments.read_options(project_of))
                return _upload_items(transport, intake, arguments, progress)

        def here(call: Call) -> Awaitable[Any]:
            return import_files(call, sources, arguments, progress, project_of)

        reply = remote_or_local(upload, lambda: _perform_here("import_pack", here))
    return Reply(reply.result, notices + reply.notices)


@contextmanager
def _source(name: str, notices: list[str], progress: Progress) -> Iterator[Source]:
    path = Path(name)
    if name.startswith(_DATABASE_SCHEMES):
        with TemporaryFile() as pack:
            notices += asyncio.run(pack_go_stash(name, pack, progress))
            yield Upload("Go Stash database", pack)
    elif name == "-" or path.is_fifo():
        # A pipe can be read only once.
        with click.open_file(name, "rb") as pipe, TemporaryFile() as copy:
            shutil.copyfileobj(pipe, copy)
            yield Upload("standard input", copy)
    elif path.exists():
        yield path
    else:
        raise InvalidInputError(f"There is no file or folder {sanitise(name)}.")


def _upload_items(
    transport: Transport, intake: Intake, arguments: ImportFile, progress: Progress
) -> Reply:
    sent = arguments.model_copy(update={"encoding": None, "fingerprint": intake.fingerprint()})
    with TemporaryFile() as file:
        with suppress(NotFoundError):
            return _upload(transport, file, 0, sent, progress)
        intake.write(file, progress)
        size = file.tell()
        file.seek(0)
        reply = _upload(transport, file, size, sent, progress)
    return Reply(reply.result, intake.tally.notices + reply.notices)


def _upload(
    transport: Transport, file: IO[bytes], size: int, arguments: ImportFile, progress: Progress
) -> Reply:
    def chunks() -> Iterator[bytes]:
        while chunk := file.read(MB):
            yield chunk
            progress("Sending", file.tell(), size)

    path = f"/v1/files/import?{urlencode(arguments.model_dump(exclude_defaults=True))}"
    headers = {"Content-Length": str(size), "Accept": "application/x-ndjson"}
    with transport.request("POST", path, chunks(), headers) as response:
        for event in map(json.loads, response):
            if "result" in event:
                return Reply(event["result"], event["notices"])
            if "detail" in event:
                missing = event["status"] == NotFoundError.status
                raise (NotFoundError if missing else StashError)(event["detail"])
            progress(event["step"], event["done"], event["total"])
    raise UnavailableError(
        "The server stopped answering, so it imported all or nothing. Import again: "
        "what is there already is not doubled."
    )


def export_to(file: IO[bytes], given: dict[str, Any], progress: Progress) -> dict[str, Any]:
    arguments = read_arguments(ExportPack, given)

    def download(transport: Transport) -> dict[str, Any]:
        query = {**dict(arguments), "namespaces": ",".join(arguments.namespaces)}
        path = f"/v1/files/export?{urlencode(query)}"
        with transport.request("GET", path, timeout=PATIENCE_SECONDS) as response:
            size = int(response.headers["Content-Length"])
            while chunk := response.read(MB):
                file.write(chunk)
                progress("Receiving", file.tell(), size)
        if file.tell() != size:
            raise UnavailableError("The server stopped before the end of the pack. Export again.")
        headers = response.headers
        return {"records": int(headers["Stash-Records"]), "sha256": headers["Stash-Sha256"]}

    def here(call: Call) -> Awaitable[Any]:
        return export_file(call, arguments, file, progress)

    exported: dict[str, Any] = remote_or_local(
        download, lambda: _perform_here("export_pack", here).result
    )
    return exported


def _perform_here(operation: str, work: Callable[[Call], Awaitable[Any]]) -> Reply:
    async def perform(runtime: Runtime) -> Reply:
        with performing(runtime, await local_caller(runtime), operation) as call:
            return Reply(to_jsonable_python(call.as_seen(await work(call))), call.notices)

    # A thread reads ahead while the loop stores, and each statement waits for it to give way.
    sys.setswitchinterval(0.0005)
    return run(perform)
