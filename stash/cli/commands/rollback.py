"""`stash rollback`."""

import json

import click


@click.command("rollback")
@click.argument("import_id", metavar="ID", type=int)
@click.option("--json", "as_json", is_flag=True, help="Print the ledger's entry as JSON.")
def command(import_id: int, as_json: bool) -> None:
    """Undo an import, with all that was derived from it since. `stash list-imports` has the ids."""
    from stash.cli import backend
    from stash.cli.progress import PATIENCE_SECONDS

    entry, notices = backend.call("rollback", {"id": import_id}, timeout=PATIENCE_SECONDS)
    for notice in notices:
        click.echo(notice, err=True)
    said = f"Import {import_id} is rolled back: {entry['erased']:,} records were erased."
    click.echo(json.dumps(entry) if as_json else said)
