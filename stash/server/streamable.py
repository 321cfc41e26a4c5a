"""MCP over Streamable HTTP, stateless so that any server can answer any request."""

from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from stash.domain.errors import InvalidInputError
from stash.domain.limits import REQUEST_BYTES
from stash.runtime import Runtime
from stash.server.auth import mcp_caller_of
from stash.server.bodies import read_body, without_half_surrogates


def tools_asked_for(request: Request) -> str | None:
    """Return the set of tools that the connection's address chooses, if it chooses one."""
    if (tools := request.query_params.get("tools")) not in (None, "core", "all"):
        raise InvalidInputError("Write ?tools=core in the address, or leave it out for all tools.")
    return tools


class StreamableTransport:
    def __init__(self, runtime: Runtime, server: Server[Any]) -> None:
        self._runtime = runtime
        # `read_body` holds the limit; escaping a repaired message may triple its size.
        self.manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=3 * REQUEST_BYTES
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        request.state.caller = await mcp_caller_of(self._runtime, request, "/mcp")
        request.state.tools = tools_asked_for(request)
        unread = [without_half_surrogates(await read_body(request))]

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        await self.manager.handle_request(scope, replay, send)
