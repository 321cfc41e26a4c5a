"""`stash serve`"""

import os
import signal
import socket
import threading
import time
from urllib.parse import urlsplit

import click

from stash.client import local_server
from stash.domain.errors import SetupError
from stash.home import load_environment


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback needs keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option(
    "--http-port",
    type=click.IntRange(1, 65535),
    help="A second port with only the probes and /metrics, without keys.",
)
@click.option("--no-worker", is_flag=True, help="Leave consolidation to `stash worker` or cron.")
@click.option("--background", is_flag=True, hidden=True)
def command(host: str, port: int, http_port: int | None, no_worker: bool, background: bool) -> None:
    """Run the server, and the worker as a separate process."""
    load_environment()
    with local_server.holding(local_server.server_file(".pid"), str(os.getpid())) as is_first:
        if background and not is_first:
            return
        if background:
            port = _usual_port(host, port)
            threading.Thread(target=_stop_with_home, daemon=True).start()
        elif (url := local_server.running_server()) and urlsplit(url).port == port:
            raise SetupError(
                f"Port {port} is in use: Stash is already running at {url}. "
                "End it with `stash stop`, or choose another port with --port."
            )
        from stash.cli.serving import serve

        serve(host, port, http_port, with_worker=not no_worker)


def _usual_port(host: str, default: int) -> int:
    """The port of the last run, which agents may have been given, or any if that is taken."""
    marker = local_server.server_file(".lock")
    try:
        port = urlsplit(marker.read_text()).port if marker.exists() else default
        socket.create_server((host, port or 0)).close()
    except (OSError, ValueError):
        return 0
    return port or 0


def _stop_with_home() -> None:
    """Once its home folder is deleted, `stash stop` could not find this server."""
    while local_server.server_file(".pid").exists():
        time.sleep(5)
    os.kill(os.getpid(), signal.SIGTERM)
