"""The life of `stash serve`."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack

import click

from stash import __version__
from stash.cli.process import run
from stash.cli.supervisor import supervise_worker
from stash.client.configuration import KEY_PLACEHOLDER, mcp_configuration
from stash.client.local_server import published
from stash.domain.errors import SetupError
from stash.runtime import Runtime
from stash.server.app import build_app
from stash.server.guard import is_loopback
from stash.server.listener import bind, listening
from stash.server.probes import probe_app
from stash.store import keys


def serve(host: str, port: int, probe_port: int | None, *, with_worker: bool) -> None:
    main_socket = bind(host, port, "--port")
    probe_socket = bind(host, probe_port, "--http-port") if probe_port else None

    async def until_cancelled(runtime: Runtime) -> None:
        async with runtime.database.connect() as connection:
            has_keys = await keys.are_required(connection)
        if not has_keys and not is_loopback(main_socket.getsockname()[0]):
            raise SetupError(
                f"Stash listens on {host} only with keys, or anyone there could read every memory. "
                "Create one with `stash keys create NAME --scope admin`, then start again."
            )
        async with AsyncExitStack() as stack:
            app = build_app(runtime)
            await stack.enter_async_context(listening(app, main_socket, runtime.settings.root_path))
            if probe_socket:
                await stack.enter_async_context(listening(probe_app(runtime), probe_socket))
            stack.enter_context(published(_url(main_socket)))
            await runtime.index.load()
            _announce(_url(main_socket), has_keys)
            await (supervise_worker() if with_worker else asyncio.Future())

    run(until_cancelled, service=True)


def _url(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _announce(url: str, has_keys: bool) -> None:
    configuration = mcp_configuration(url, KEY_PLACEHOLDER if has_keys else None)
    click.echo(
        f"Stash {__version__} is ready at {url}\n\n"
        f"  Console               {url}/\n"
        f"  MCP, Streamable HTTP  {url}/mcp\n"
        f"  MCP, SSE              {url}/sse\n"
        f"  REST                  {url}/openapi.json\n\n"
        "Paste this into an MCP client, or see `stash connect --help`:\n\n"
        f"{json.dumps(configuration, indent=2)}\n"
    )
