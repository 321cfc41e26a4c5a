"""`stash stdio`"""

import os

import click

from stash.client import local_server
from stash.domain.errors import SetupError
from stash.home import load_environment


@click.command("stdio")
@click.option("--tools", type=click.Choice(["core", "all"]), help="Default: STASH_TOOLS.")
def command(tools: str | None) -> None:
    """Serve MCP on standard input and output, and start the shared server if none is running."""
    load_environment()
    is_shared = _share_server()
    if tools:
        os.environ["STASH_TOOLS"] = tools

    import asyncio

    from stash.cli.process import run
    from stash.cli.supervisor import supervise_worker
    from stash.runtime import Runtime
    from stash.server.stdio import serve_stdio

    async def consolidate(runtime: Runtime) -> None:
        if not is_shared:
            await runtime.index.load()
            await supervise_worker()

    async def until_input_closes(runtime: Runtime) -> None:
        async with asyncio.TaskGroup() as tasks:
            worker = tasks.create_task(consolidate(runtime))
            await serve_stdio(runtime)
            worker.cancel()

    run(until_input_closes, service=True)


def _share_server() -> bool:
    """Whether the shared server's worker will consolidate, so that this process needs none."""
    # Someone who names a database or a server has not asked for a port to be opened on it.
    if os.environ.get("STASH_POSTGRES_DSN") or os.environ.get("STASH_URL"):
        return False
    try:
        local_server.start_in_background()
    except (SetupError, OSError):
        return False
    return True
