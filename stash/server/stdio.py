"""MCP on standard input and output."""

import asyncio
import sys
from collections.abc import AsyncIterator
from typing import Any, cast

from mcp.server.stdio import stdio_server

from stash.dispatch.invoke import local_caller
from stash.domain.access import Caller
from stash.domain.limits import REQUEST_BYTES
from stash.runtime import Runtime
from stash.server.bodies import request_too_large, without_half_surrogates
from stash.server.tools import Context, build_mcp_server


async def _messages() -> AsyncIterator[str]:
    """Read on the event loop, because a thread blocked on a read would hold up a shutdown."""
    reader = asyncio.StreamReader(limit=REQUEST_BYTES)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    try:
        async for line in reader:
            yield without_half_surrogates(line).decode(errors="replace")
    except ValueError:
        raise request_too_large() from None


async def serve_stdio(runtime: Runtime) -> None:
    """Returns when standard input closes."""

    async def identify(context: Context) -> Caller:
        return await local_caller(runtime)

    server = build_mcp_server(runtime, identify)
    async with stdio_server(stdin=cast(Any, _messages())) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
