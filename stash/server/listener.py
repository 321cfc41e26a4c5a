"""An HTTP listener that leaves signals to the process around it."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Generator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from sse_starlette.sse import AppStatus
from starlette.types import ASGIApp

from stash.domain.errors import SetupError

_GRACE_SECONDS = 4
# Longer than load balancers keep an idle connection, so that they never reuse a closed one.
_KEEP_ALIVE_SECONDS = 75


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        yield


def bind(host: str, port: int, option: str) -> socket.socket:
    """Take the port before anything slow starts. `option` is the one that chooses another."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what listens there, or choose another with {option}."
            ) from None
        raise SetupError(
            f"Cannot listen on {host} port {port} ({error.strerror}). Check --host and {option}."
        ) from None


@asynccontextmanager
async def listening(app: ASGIApp, bound: socket.socket, root_path: str = "") -> AsyncIterator[None]:
    """Serve while the block runs, then let calls under way finish."""
    server = _Server(
        uvicorn.Config(
            app,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            root_path=root_path,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )
    serving = asyncio.create_task(server.serve([bound]))
    try:
        yield
    finally:
        AppStatus.should_exit = server.should_exit = True
        await serving
