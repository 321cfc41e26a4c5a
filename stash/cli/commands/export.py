"""`stash export`."""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import click

from stash.domain.errors import InvalidInputError


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "-n",
    "--namespaces",
    "--namespace",
    multiple=True,
    help="Comma-separated paths. Each covers its descendants. Default: /",
)
@click.option(
    "--knowledge-only",
    "--skill",
    is_flag=True,
    help="A skill pack: facts, patterns and lessons, without episodes, quotes or history.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
def command(file: Path, namespaces: tuple[str, ...], knowledge_only: bool, as_json: bool) -> None:
    """Write a pack to FILE, or with - to standard output, for `stash import` to read.

    A pack is versioned, hashed JSON Lines. Nothing forgotten is in it.
    """
    from stash.cli.progress import shown_progress
    from stash.cli.transfer import export_to

    given: dict[str, Any] = {"namespaces": ",".join(namespaces), "knowledge_only": knowledge_only}
    to_output = str(file) == "-"
    with TemporaryFile() as pack:
        with shown_progress() as progress:
            exported = export_to(pack, given, progress)
        pack.seek(0)
        if to_output:
            shutil.copyfileobj(pack, sys.stdout.buffer)
        else:
            _save(pack, file)
    shown = click.format_filename(file)
    said = f"Wrote {exported['records']:,} records to {shown}. SHA-256: {exported['sha256']}"
    click.echo(json.dumps({"file": shown, **exported}) if as_json else said, err=to_output)


def _save(pack: IO[bytes], path: Path) -> None:
    """For its owner's eyes only. An earlier file is replaced only by a whole pack."""
    is_device = path.exists() and not path.is_file()
    partial = path if is_device else path.resolve().with_name(f"{path.name}.partial")
    try:
        partial.touch(0o600)
        with partial.open("wb") as target:
            shutil.copyfileobj(pack, target)
        if not is_device:
            partial.replace(path.resolve())
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}.") from None
