"""`stash demo`."""

import asyncio
from typing import TYPE_CHECKING, Any

import click

from stash.cli import backend, demo
from stash.client.local_server import running_server
from stash.client.transport import Transport

if TYPE_CHECKING:
    from stash.runtime import Runtime


@click.command("demo")
def command() -> None:
    """Load a small invented team's history into /demo, and show where to look. Safe to repeat."""
    click.echo(f"Loading an invented team's history into {demo.NAMESPACE} …", err=True)
    url, sights = backend.remote_or_local(_through_server, _in_this_process)
    for sight in sights:
        click.secho(f"\n{sight.title}", bold=True)
        click.echo(f"  {sight.text}")
        click.echo(f"  {url}{sight.page}" if url else f"  stash {sight.command}")
    console = f"The console is at {url}/" if url else "Run `stash serve` to see it in the console."
    click.echo(f"\n{console}\nTo erase the demo: stash purge --namespace {demo.NAMESPACE}")


def _through_server(transport: Transport) -> tuple[str | None, list[demo.Sight]]:
    async def call(name: str, arguments: dict[str, Any]) -> Any:
        return transport.call(name, arguments).result

    return transport.url, asyncio.run(demo.load(call))


def _in_this_process() -> tuple[str | None, list[demo.Sight]]:
    """One runtime for all the calls, because opening one may start PostgreSQL."""
    from stash.cli.process import run
    from stash.dispatch.invoke import invoke, local_caller

    async def load(runtime: "Runtime") -> list[demo.Sight]:
        caller = await local_caller(runtime)

        async def call(name: str, arguments: dict[str, Any]) -> Any:
            return (await invoke(runtime, caller, name, arguments)).result

        return await demo.load(call)

    return running_server(), run(load)
