"""`--namespaces` for the commands that consolidate."""

from collections.abc import Sequence

import click

from stash.domain import paths


def _paths(context: click.Context, option: click.Parameter, given: Sequence[str]) -> list[str]:
    named = [path for listed in given for path in listed.split(",") if path.strip()]
    return [paths.normalise(path) for path in named] or [paths.ROOT]


namespaces_option = click.option(
    "-n",
    "--namespace",
    "--namespaces",
    "namespaces",
    multiple=True,
    callback=_paths,
    metavar="PATHS",
    help="Comma-separated paths. Each covers its descendants. Default: /",
)
