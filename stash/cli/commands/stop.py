"""`stash stop`"""

import os
import signal
import time

import click

from stash.client.local_server import server_process
from stash.home import load_environment

_PATIENCE_SECONDS = 30


@click.command("stop")
def command() -> None:
    """Stop the server on this STASH_HOME, such as one that an agent started."""
    load_environment()
    if not (pid := server_process()):
        click.echo("No server is running.")
        return
    try:
        os.kill(pid, signal.SIGTERM)
    except OSError as error:
        raise click.ClickException(f"Cannot stop process {pid}: {error.strerror}.") from None
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while server_process() == pid:
        if time.monotonic() > deadline:
            raise click.ClickException(f"The server, process {pid}, has not stopped yet.")
        time.sleep(0.05)
    click.echo("Stopped.")
