"""`stash doctor`"""

import json

import click

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def command(as_json: bool) -> None:
    """Check the database, the models and the worker, and show the settings without secrets.

    Exits with 1 if a check fails. It never migrates the database.
    """
    from stash.cli.doctor.checks import examine
    from stash.cli.doctor.settings import shown_settings
    from stash.home import load_environment
    from stash.settings import read_settings

    load_environment()
    settings = read_settings()
    findings, shown = examine(settings), shown_settings(settings)
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        checks = [finding._asdict() for finding in findings]
        click.echo(json.dumps({"ok": healthy, "checks": checks, "settings": shown}, indent=2))
    else:
        for check, status, detail in findings:
            click.echo(f"{click.style(f'{status:8}', fg=_COLOURS[status])} {check:16} {detail}")
        click.secho("\nSettings", bold=True)
        for name, value in shown.items():
            click.echo(f"  {name}={value}")
    raise SystemExit(0 if healthy else 1)
