"""The `stash` command. It imports only what the chosen subcommand needs."""

import os
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from stash import __version__
from stash.cli import commands
from stash.domain.errors import StashError
from stash.home import load_environment

_REST = "Further operations"
_SECTIONS = {
    "Run": "serve stop worker stdio consolidate connect hook demo doctor keys",
    "Remember and recall": "remember recall briefing explain correct forget restore purge stats",
    "Move data": "import export rollback backup",
    _REST: "",
}
_NAME_COLUMN = 24


def _load_env_file(context: click.Context, option: click.Parameter, path: Path | None) -> None:
    if path:
        load_environment(path)


def _env_file_option() -> click.Option:
    return click.Option(
        ["--env-file"],
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        callback=_load_env_file,
        expose_value=False,
        is_eager=True,
        help="Read settings from this file.",
    )


def _own_commands() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


class _Stash(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        from stash.cli.operation_commands import command_names

        return sorted({*_own_commands(), *command_names()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None
        if cmd_name in _own_commands():
            command = import_module(f"{commands.__name__}.{cmd_name}").command
        else:
            from stash.cli.operation_commands import find_command

            command = find_command(cmd_name)
        if command:
            _accept_env_file(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in _SECTIONS}
        for name in self.list_commands(ctx):
            title = next((t for t, names in _SECTIONS.items() if name in names.split()), _REST)
            if command := self.get_command(ctx, name):
                summary = command.get_short_help_str(formatter.width - _NAME_COLUMN)
                sections[title].append((name, summary))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        # Ranking multiplies small matrices; idle BLAS threads would spin on PostgreSQL's core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except* StashError as errors:
            raise click.ClickException(str(_first(errors))) from None


def _accept_env_file(command: click.Command) -> None:
    if not any(parameter.name == "env_file" for parameter in command.params):
        command.params.append(_env_file_option())
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _accept_env_file(subcommand)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


@click.group(
    "stash",
    cls=_Stash,
    params=[_env_file_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="stash")
def main() -> None:
    """A self-hosted memory service for AI agents. Start with `stash serve`."""
