"""`stash worker`"""

from datetime import timedelta

import click

from stash.cli.namespace_option import namespaces_option
from stash.domain.durations import parse_duration


@click.command("worker")
@click.option(
    "--interval",
    type=parse_duration,
    metavar="DURATION",
    help="Time between runs, such as 30s. Default: STASH_CONSOLIDATION_INTERVAL, or 5m.",
)
@namespaces_option
@click.option("--host", default="127.0.0.1", show_default=True, help="Where --http-port listens.")
@click.option(
    "--http-port",
    type=click.IntRange(0, 65535),
    default=9090,
    show_default=True,
    help="The port for the probes and /metrics, without keys. 0: none.",
)
@click.option("--supervised", is_flag=True, hidden=True, help="Exit when standard input closes.")
@click.option("--until-idle", is_flag=True, hidden=True, help="Serve wanted runs, then exit.")
def command(
    interval: timedelta | None,
    namespaces: list[str],
    host: str,
    http_port: int,
    supervised: bool,
    until_idle: bool,
) -> None:
    """Consolidate on a schedule. Any number of workers may run."""
    from stash.cli.working import work

    probes = (host, http_port) if http_port else None
    work(namespaces, interval, probes, supervised=supervised, until_idle=until_idle)
