"""MCP over SSE.

The MCP library's own transport cannot end a stream, which revocation, shutdown and a stalled
client all need, and its clients hang if a message is refused while their stream stays open.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
import mcp_types as types
from anyio.streams.memory import MemoryObjectSendStream
from mcp.server.lowlevel import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError
from sse_starlette import EventSourceResponse
from sse_starlette.sse import SendTimeoutError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from stash.domain.access import Caller
from stash.domain.errors import (
    InvalidInputError,
    NotFoundError,
    RateLimitedError,
    StashError,
    TooLargeError,
    UnavailableError,
)
from stash.runtime import Runtime
from stash.server.auth import bearer_token, mcp_caller_of
from stash.server.bodies import read_body, without_half_surrogates
from stash.server.streamable import tools_asked_for
from stash.store import keys

MESSAGE_PATH = "/message"

_KEEP_ALIVE_SECONDS = 15
_STALLED_SECONDS = 30
_UNREAD_REPLIES = 200
_INITIALIZED = types.JSONRPCNotification(jsonrpc="2.0", method="notifications/initialized")


@dataclass(frozen=True, slots=True)
class _Session:
    key_id: int | None
    key_digest: bytes
    tools: str | None
    inbox: MemoryObjectSendStream[SessionMessage | Exception]
    outbox: MemoryObjectSendStream[SessionMessage]

    def belongs_to(self, request: Request) -> bool:
        """An OAuth token may be renewed while its stream is open, so its key counts too."""
        caller = request.state.caller
        same_key = isinstance(caller, Caller) and self.key_id and caller.key_id == self.key_id
        return bool(same_key) or self.key_digest == keys.digest(bearer_token(request))

    def end(self) -> None:
        self.inbox.close()


class SseTransport:
    def __init__(self, runtime: Runtime, server: Server[Any]) -> None:
        self._runtime = runtime
        self._server = server
        self._sessions: dict[str, _Session] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one stream until either side ends it."""
        request = Request(scope, receive)
        caller = await mcp_caller_of(self._runtime, request, "/sse")
        tools = tools_asked_for(request)
        inbox, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](16)
        outbox, outgoing = anyio.create_memory_object_stream[SessionMessage](0)
        # A client that reconnects after a restart does not shake hands again.
        inbox.send_nowait(SessionMessage(_INITIALIZED))
        session_id = secrets.token_hex(16)

        async def events() -> AsyncIterator[bytes]:
            path = f"{scope['root_path']}{MESSAGE_PATH}?session_id={session_id}"
            yield _event("endpoint", path)
            async for reply in outgoing:
                text = reply.message.model_dump_json(by_alias=True, exclude_unset=True)
                yield _event("message", text)

        response = EventSourceResponse(
            events(), ping=_KEEP_ALIVE_SECONDS, send_timeout=_STALLED_SECONDS
        )
        key_digest = keys.digest(bearer_token(request))
        self._sessions[session_id] = _Session(caller.key_id, key_digest, tools, inbox, outbox)
        try:
            with inbox, incoming, outbox, outgoing:
                async with anyio.create_task_group() as tasks:
                    options = self._server.create_initialization_options()
                    tasks.start_soon(self._server.run, incoming, outbox, options)
                    with suppress(SendTimeoutError):
                        await response(scope, receive, send)
                    tasks.cancel_scope.cancel()
        finally:
            del self._sessions[session_id]

    async def receive_message(self, request: Request) -> Response:
        request.state.caller = await self._caller_or_passing_refusal(request)
        session = self._sessions.get(request.query_params.get("session_id", ""))
        if session is None or not session.belongs_to(request):
            raise NotFoundError("There is no such session. Open /sse again.")
        request.state.tools = session.tools
        try:
            message = _parse(await read_body(request))
            if session.outbox.statistics().tasks_waiting_send > _UNREAD_REPLIES:
                raise TooLargeError(f"Over {_UNREAD_REPLIES} replies are unread. Open /sse again.")
            metadata = ServerMessageMetadata(request_context=request)
            await session.inbox.send(SessionMessage(message, metadata=metadata))
        except TooLargeError:
            session.end()
            raise
        except (anyio.ClosedResourceError, anyio.BrokenResourceError):
            raise NotFoundError("This session has ended. Open /sse again.") from None
        return Response(status_code=202)

    async def _caller_or_passing_refusal(self, request: Request) -> Caller | StashError:
        """A refusal that will pass goes to the tool call as its error, so the session survives."""
        try:
            return await mcp_caller_of(self._runtime, request, "/sse")
        except (RateLimitedError, UnavailableError) as error:
            return error

    async def end_revoked_sessions(self) -> None:
        """Runs until cancelled. A session without a key ends once the first key is created."""
        while True:
            await asyncio.sleep(1)
            if not (sessions := list(self._sessions.values())):
                continue
            ids = list({session.key_id for session in sessions})
            with suppress(StashError):
                async with self._runtime.database.connect() as connection:
                    valid = await connection.row("keys.still_valid", ids=ids)
                for session in sessions:
                    if valid["required"] and session.key_id not in valid["ids"]:
                        session.end()


def _event(name: str, line: str) -> bytes:
    return f"event: {name}\r\ndata: {line}\r\n\r\n".encode()


def _parse(body: bytes) -> types.JSONRPCMessage:
    try:
        repaired = without_half_surrogates(body)
        return types.jsonrpc_message_adapter.validate_json(repaired, by_name=False)
    except ValidationError:
        raise InvalidInputError("The body is not a JSON-RPC 2.0 message.") from None
