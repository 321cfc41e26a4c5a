"""`stash consolidate`"""

import json
import os
from collections.abc import Sequence
from typing import Any

import click

from stash.cli.namespace_option import namespaces_option
from stash.cli.output import show
from stash.home import load_environment

_LATEST = ("namespace", "pending", "parked", "errors")


@click.command("consolidate")
@namespaces_option
@click.option("--redo", is_flag=True, help="Read every episode again, as after adding a model.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def command(namespaces: list[str], redo: bool, as_json: bool) -> None:
    """Run until the backlog is drained, for cron. Exits with 1 if work is left undone."""
    load_environment()
    drain = _through_server if os.environ.get("STASH_URL") else _here
    summaries = drain(namespaces, redo)
    if as_json:
        click.echo(json.dumps(summaries, ensure_ascii=False))
    else:
        _report(summaries)
    if errors := dict.fromkeys(error for summary in summaries for error in summary["errors"]):
        pending = sum(summary["pending"] for summary in summaries)
        raise click.ClickException(" ".join([*errors, f"Episodes pending: {pending}."]))


def _here(paths: Sequence[str], redo: bool) -> list[Any]:
    from stash.cli.process import run
    from stash.dispatch.invoke import invoke
    from stash.domain.access import OWNER
    from stash.runtime import Runtime
    from stash_worker.worker import consolidate

    async def drain(runtime: Runtime) -> list[Any]:
        if redo:
            await invoke(runtime, OWNER, "reconsolidate", {"namespaces": list(paths)})
        return await consolidate(runtime, paths)

    return run(drain)


def _through_server(paths: Sequence[str], redo: bool) -> list[Any]:
    """Each call waits for a limited time, so the summaries of several are added up."""
    from stash.cli import backend

    arguments = {"namespaces": list(paths)}
    if redo:
        backend.call("reconsolidate", arguments)
    summed: dict[str, Any] = {}
    while True:
        reply = backend.call("consolidate", arguments)
        for summary in reply.result:
            before = summed.get(summary["namespace"])
            summed[summary["namespace"]] = _added(before, summary) if before else summary
        if not any("still running" in notice for notice in reply.notices):
            return list(summed.values())


def _added(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    seconds = sum(float(summary["duration"].removesuffix("s")) for summary in (before, after))
    added = {name: before[name] + after[name] for name in after if name not in _LATEST}
    return after | added | {"duration": f"{seconds:.3f}s"}


def _report(summaries: Sequence[Any]) -> None:
    busy = [
        {name: value for name, value in summary.items() if value and name != "errors"}
        for summary in summaries
        if any(value for value in summary.values() if isinstance(value, int))
    ]
    for place, summary in enumerate(busy):
        if place:
            click.echo()
        show("consolidate", summary)
    if not busy:
        click.echo("Nothing to consolidate.")
