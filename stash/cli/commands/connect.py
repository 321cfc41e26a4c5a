"""`stash connect`"""

import os
import re
import shutil
import sys
from pathlib import Path

import click

from stash.client import installing, local_server
from stash.client.configuration import CLIENTS, KEY_PLACEHOLDER, Configuration, Target
from stash.client.transport import Transport, checked_url
from stash.domain.errors import SetupError, UnauthenticatedError, UnavailableError
from stash.home import home_folder, load_environment, settings_in

# The agent is given these itself, or has no use for them.
_CARRIED = ("STASH_HOME", "STASH_CACHE", "STASH_URL", "STASH_API_KEY", "STASH_AUTOSTART")


class _ClientName(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Takes "VS Code" and "claude_code" too."""
        letters = re.sub(r"[\s_-]", "", str(choice).lower())
        return next((name for name in CLIENTS if name.replace("-", "") == letters), letters)


@click.command("connect")
@click.argument("client", type=_ClientName(list(CLIENTS)))
@click.option("--url", help="The server's address. Default: STASH_URL, or Stash on this machine.")
@click.option("--key", help="A key from `stash keys create`, to write into the configuration.")
@click.option("--install", is_flag=True, help="Merge it into the agent's own configuration files.")
@click.option("--remove", is_flag=True, help="Take Stash out of those files. Memories are kept.")
def command(client: str, url: str | None, key: str | None, install: bool, remove: bool) -> None:
    """Connect an agent to Stash. Without --install or --remove, only print the configuration."""
    if install and remove:
        raise click.UsageError("Give either --install or --remove.")
    load_environment()
    environment = {
        name: str(Path(os.environ[name]).expanduser().absolute())
        for name in ("STASH_HOME", "STASH_CACHE")
        if os.environ.get(name)
    }
    if url := url or os.environ.get("STASH_URL"):
        url = environment["STASH_URL"] = checked_url(url)
    if own_key := os.environ.get("STASH_API_KEY"):
        # A key is printed only when asked for: what is printed is often committed.
        key = key or (own_key if install else KEY_PLACEHOLDER)
    target = Target(url, key, _own_command(), environment)
    if install or remove:
        _change_files(client, target, remove=remove)
    else:
        _print(CLIENTS[client](target), key)


def _print(configuration: Configuration, key: str | None) -> None:
    advice = [f"Add --install to merge this in, or put it in {configuration.path} yourself."]
    if configuration.hooks and configuration.path.suffix == ".json":
        advice.append(f'The part "hooks" goes in {configuration.hooks_path}.')
    if key == KEY_PLACEHOLDER:
        advice.append(f"Replace {KEY_PLACEHOLDER} with your key, or pass --key.")
    if key and configuration.hooks:
        advice.append("The hooks read their key from STASH_API_KEY, or from STASH_HOME/.env.")
    click.echo("\n".join([*advice, configuration.advice]).strip(), err=True)
    click.echo(configuration.text())


def _change_files(client: str, target: Target, *, remove: bool) -> None:
    env_file = home_folder() / "agents" / f"{client}.env"
    settings = {**target.environment, **({"STASH_API_KEY": target.key} if target.key else {})}
    configuration = CLIENTS[client](target._replace(env_file=env_file if settings else None))
    edits = installing.plan(configuration, remove=remove)
    if configuration.hooks:
        edits.insert(0, installing.plan_env_file(env_file, {} if remove else settings))
    if not remove:
        _check(configuration, target)
    edits = [edit for edit in edits if edit.after != edit.before]
    installing.apply(edits, target.key)
    for edit in edits:
        shown = edit.difference()
        click.echo(f"{edit.path}\n{shown.replace(target.key, '***') if target.key else shown}\n")
    if remove:
        click.echo("Stash is removed. Its memories are kept." if edits else "Stash was not there.")
        return
    click.echo(f"Stash is {'now' if edits else 'already'} set up for {client}'s new sessions.")
    if configuration.advice:
        click.echo(configuration.advice)
    if not target.url:
        _start_server()


def _check(configuration: Configuration, target: Target) -> None:
    """Refuse a configuration that is known not to work."""
    if configuration.server.get("command") == "npx" and not shutil.which("npx"):
        raise SetupError("This needs npx, so nothing was changed. Install Node.js and try again.")
    if url := target.url or local_server.any_running_server():
        try:
            Transport(url, target.key or "", timeout=10).call("list_namespaces", {"limit": 1})
        except UnauthenticatedError:
            raise SetupError(
                f"Stash at {url} {'refused this key' if target.key else 'needs a key'}, so nothing "
                "was changed. Make one with `stash keys create NAME`, and pass it as --key."
            ) from None
        except UnavailableError as error:
            click.echo(f"The address and key could not be checked. {error}", err=True)


def _start_server() -> None:
    """Start it now, so that the first session does not wait for its downloads."""
    env_file = home_folder() / ".env"
    given = {name for name, value in os.environ.items() if name.startswith("STASH_") and value}
    if unsaved := sorted(given - {*_CARRIED, *settings_in(env_file)}):
        click.echo(
            f"A server that an agent starts will not have {', '.join(unsaved)} from this shell. "
            f"Put what it needs in {env_file}."
        )
    try:
        local_server.start_in_background()
    except SetupError as error:
        click.echo(error)


def _own_command() -> list[str]:
    """By its full path, since an agent's PATH is seldom the shell's."""
    script = Path(sys.argv[0]).absolute()
    return [str(script)] if script.name in ("stash", "stash.exe") else [*local_server.STASH]
