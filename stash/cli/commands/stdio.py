"""`stash stdio`"""

import click


@click.command("stdio")
def command() -> None:
    """Serve MCP on standard input and output, with a worker beside it."""
    import asyncio

    from stash.cli.process import run
    from stash.cli.supervisor import supervise_worker
    from stash.runtime import Runtime
    from stash.server.stdio import serve_stdio

    async def consolidate(runtime: Runtime) -> None:
        await runtime.index.load()
        await supervise_worker()

    async def until_input_closes(runtime: Runtime) -> None:
        async with asyncio.TaskGroup() as tasks:
            worker = tasks.create_task(consolidate(runtime))
            await serve_stdio(runtime)
            worker.cancel()

    run(until_input_closes, service=True)
