"""The HTTP application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.routing import Route

from stash.domain.access import Caller
from stash.domain.errors import StashError
from stash.runtime import Runtime
from stash.server import console, files, proxy, rest
from stash.server.guard import Guard
from stash.server.oauth import routing as oauth
from stash.server.probes import probe_routes
from stash.server.problems import handle_exception
from stash.server.sse import MESSAGE_PATH, SseTransport
from stash.server.streamable import StreamableTransport
from stash.server.tools import Context, build_mcp_server


async def _identify(context: Context) -> Caller:
    """The caller, or the refusal, that the transport attached to the request."""
    assert context.request is not None
    caller: Caller | StashError = context.request.state.caller
    if isinstance(caller, StashError):
        raise caller
    return caller


def build_app(runtime: Runtime) -> Starlette:
    mcp_server = build_mcp_server(runtime, _identify)
    sse = SseTransport(runtime, mcp_server)
    streamable = StreamableTransport(runtime, mcp_server)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with streamable.manager.run(), asyncio.TaskGroup() as tasks:
            watcher = tasks.create_task(sse.end_revoked_sessions())
            yield
            watcher.cancel()

    app = Starlette(
        routes=[
            Route(MESSAGE_PATH, sse.receive_message, methods=["POST"]),
            *(Route(path, streamable, methods=["POST"]) for path in ("/mcp", "/mcp/")),
            *(Route(path, sse, methods=["GET"]) for path in ("/sse", "/sse/")),
            *rest.routes(runtime),
            *files.routes(runtime),
            *proxy.routes(runtime),
            *probe_routes(runtime, open_metrics=False),
            *oauth.routes(runtime),
            *console.routes(runtime),
        ],
        middleware=[Middleware(Guard, runtime)],
        exception_handlers=dict.fromkeys((StashError, HTTPException, Exception), handle_exception),
        lifespan=lifespan,
    )
    # A redirect would name the wrong address behind a proxy.
    app.router.redirect_slashes = False
    return app
