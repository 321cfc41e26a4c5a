"""Imports and exports as files, which may be far larger than a call. They pass through the disk."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route

from stash.dispatch.invoke import Reply, find_operation, require_scope
from stash.dispatch.validation import read_arguments
from stash.domain.errors import InvalidInputError, StashError, TooLargeError
from stash.domain.limits import MB
from stash.operations.transfer import (
    ExportPack,
    ImportFile,
    export_file,
    import_files,
    performing,
)
from stash.runtime import Runtime
from stash.server.auth import caller_of
from stash.server.openapi import JSON_LINES
from stash.server.rest import respond
from stash.transfer.progress import Progress, silent
from stash.transfer.readers.documents import IMPORT_BYTES, TOO_LARGE, Upload

# Each holds a database connection throughout, and the pool is for everyone.
_AT_ONCE = 2
_SECONDS_BETWEEN_EVENTS = 0.5


def routes(runtime: Runtime) -> list[BaseRoute]:
    imports, exports = asyncio.Semaphore(_AT_ONCE), asyncio.Semaphore(_AT_ONCE)

    async def upload(request: Request) -> Response:
        caller = await caller_of(runtime, request)
        require_scope(caller, find_operation("import_pack"))
        arguments = read_arguments(ImportFile, dict(request.query_params))
        file = await _received(request)

        async def work(progress: Progress) -> Reply:
            with file, performing(runtime, caller, "import_pack") as call:
                async with imports:
                    sources = [Upload(arguments.name, file)]
                    entry = await import_files(call, sources, arguments, progress)
                return Reply(call.as_seen(entry), call.notices)

        if JSON_LINES in request.headers.get("accept", ""):
            return StreamingResponse(_events(work), media_type=JSON_LINES)
        return respond(await work(silent))

    async def download(request: Request) -> Response:
        caller = await caller_of(runtime, request)
        with ExitStack() as stack, performing(runtime, caller, "export_pack") as call:
            arguments = read_arguments(ExportPack, dict(request.query_params))
            file = stack.enter_context(TemporaryFile())
            async with exports:
                exported = await export_file(call, arguments, file)
            stack.pop_all()
        headers = {
            "Content-Length": str(file.tell()),
            "Content-Disposition": 'attachment; filename="stash-pack.jsonl"',
            "Stash-Records": str(exported["records"]),
            "Stash-Sha256": exported["sha256"],
        }
        return StreamingResponse(_chunks(file), headers=headers, media_type=JSON_LINES)

    return [
        Route("/v1/files/import", upload, methods=["POST"]),
        Route("/v1/files/export", download),
    ]


async def _received(request: Request) -> IO[bytes]:
    if int(request.headers.get("content-length", 0)) > IMPORT_BYTES:
        raise TooLargeError(TOO_LARGE)
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile())
        try:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > IMPORT_BYTES:
                    raise TooLargeError(TOO_LARGE)
                await asyncio.to_thread(file.write, chunk)
        except ClientDisconnect:
            raise InvalidInputError("The request ended before its body did.") from None
        stack.pop_all()
    return file


async def _events(work: Callable[[Progress], Coroutine[Any, Any, Reply]]) -> AsyncIterator[bytes]:
    """Progress, then the result or the failure. If the client goes, nothing is imported."""
    event: dict[str, Any] = {"step": "Waiting", "done": 0, "total": 0}

    def report(step: str, done: int, total: int) -> None:
        nonlocal event
        event = {"step": step, "done": done, "total": total}

    task = asyncio.create_task(work(report))
    try:
        while not (await asyncio.wait([task], timeout=_SECONDS_BETWEEN_EVENTS))[0]:
            yield to_json(event) + b"\n"
        yield to_json(task.result()._asdict()) + b"\n"
    except StashError as error:
        yield to_json({"status": error.status, "detail": str(error)}) + b"\n"
    finally:
        task.cancel()


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        file.seek(0)
        while chunk := await asyncio.to_thread(file.read, MB):
            yield chunk
