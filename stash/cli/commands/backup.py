"""`stash backup`"""

from pathlib import Path

import click


@click.command("backup")
@click.argument("file", required=False, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--restore", is_flag=True, help="Load FILE into a database that is not yet in use.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(file: Path | None, restore: bool, force: bool) -> None:
    """Save the whole database to FILE while Stash runs, or restore it.

    FILE may be a folder, or - for standard output or input. By default it is a new, dated file in
    the current folder.
    """
    from stash.cli import backups

    if not restore:
        backups.save(file or Path(), overwrite=force)
    elif file:
        backups.load(file)
    else:
        raise click.UsageError("Name the FILE to restore.")
