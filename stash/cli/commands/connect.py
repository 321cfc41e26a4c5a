"""`stash connect`"""

import os
import re
import sys
from pathlib import Path

import click

from stash.client.configuration import CLIENTS, KEY_PLACEHOLDER, Target
from stash.client.transport import DEFAULT_URL, checked_url, known_url
from stash.home import home_folder, load_environment


class _ClientName(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Takes "VS Code" and "claude_code" too."""
        letters = re.sub(r"[\s_-]", "", str(choice).lower())
        return next((name for name in CLIENTS if name.replace("-", "") == letters), letters)


@click.command("connect")
@click.argument("client", type=_ClientName(list(CLIENTS)))
@click.option("--url", help="The server's address. Default: STASH_URL, or the local server.")
@click.option("--key", help="A key from `stash keys create`, to write into the configuration.")
def command(client: str, url: str | None, key: str | None) -> None:
    """Print the configuration that connects an agent to Stash. No file is changed."""
    load_environment()
    environment = {"STASH_HOME": str(home_folder())} if os.environ.get("STASH_HOME") else {}
    if url := url or os.environ.get("STASH_URL"):
        environment["STASH_URL"] = checked_url(url)
    # A key is printed only when asked for: these files are often committed.
    key = key or (KEY_PLACEHOLDER if os.environ.get("STASH_API_KEY") else None)
    target = Target(
        checked_url(url or known_url() or DEFAULT_URL), key, _own_command(), environment
    )
    configuration = CLIENTS[client](target)
    click.echo(configuration.where, err=True)
    if key == KEY_PLACEHOLDER:
        click.echo(f"Replace {KEY_PLACEHOLDER} with your key, or pass --key.", err=True)
    click.echo(configuration.text)


def _own_command() -> list[str]:
    """By its full path, since an agent's PATH is seldom the shell's."""
    script = Path(sys.argv[0]).absolute()
    # -P keeps the agent's folder, which may be a stranger's repository, off the import path.
    return [str(script)] if script.name == "stash" else [sys.executable, "-P", "-m", "stash"]
