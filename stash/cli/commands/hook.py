"""`stash hook`"""

import json
import os
import sys

import click

from stash.domain.errors import InvalidInputError
from stash.home import load_environment


class _NeverBlocking(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            # Claude Code takes click's exit status 2 as an order to discard the user's prompt.
            raise click.ClickException(error.format_message()) from None


@click.command("hook", cls=_NeverBlocking)
@click.argument("label", required=False)
@click.option("--namespace", help="Use this namespace in place of the repository's own.")
@click.option("--finish", is_flag=True, hidden=True)
def command(label: str | None, namespace: str | None, finish: bool) -> None:
    """Give Claude Code or Codex memory: answer the hook event on standard input.

    `stash connect` writes the settings that call it. The input names the event, so LABEL is only
    for whoever reads those settings. With STASH_HOOKS=off it does nothing.
    """
    try:
        load_environment()
        event = _event()
        if os.environ.get("STASH_HOOKS", "").lower() in ("off", "false", "0"):
            return
        from stash.client.hooks import Hook

        hook = Hook(event, namespace)
        if finish:
            hook.finish()
        elif output := hook.respond():
            click.echo(json.dumps(output))
    except Exception as error:  # The agent carries on without memory, whatever the cause.
        click.echo(f"stash hook: {error}", err=True)


def _event() -> dict[str, object]:
    try:
        event = None if sys.stdin.isatty() else json.load(sys.stdin.buffer)
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise InvalidInputError("Standard input must be the JSON of an agent's hook event.")
    return event
