"""`stash serve`"""

import click


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback needs keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True)
@click.option(
    "--http-port",
    type=click.IntRange(1, 65535),
    help="A second port with only the probes and /metrics, without keys.",
)
@click.option("--no-worker", is_flag=True, help="Leave consolidation to `stash worker` or cron.")
def command(host: str, port: int, http_port: int | None, no_worker: bool) -> None:
    """Run the server, and the worker as a separate process."""
    from stash.cli.serving import serve

    serve(host, port, http_port, with_worker=not no_worker)
