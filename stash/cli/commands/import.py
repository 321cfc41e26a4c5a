"""`stash import`."""

import json
from typing import Any

import click

_FORMATS = [
    "messages",
    "claude-code",
    "codex",
    "chatgpt",
    "claude",
    "mem0",
    "mcp-memory",
    "csv",
    "notes",
]


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-n",
    "--namespace",
    help="Where it goes. Default: /, but a pack goes where it came from, and a Claude Code "
    "transcript to its project.",
)
@click.option("--dry-run", is_flag=True, help="Report what would happen, and change nothing.")
@click.option("--trusted", is_flag=True, help="Let a pack's facts supersede local ones.")
@click.option("--correct", is_flag=True, help="Let a row replace other content under its `ref`.")
@click.option(
    "--format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="Default: what the file's name and content show.",
)
@click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="The order of day, month and year in dates such as 01/02/2024.",
)
@click.option("--encoding", help="Such as cp1252 or utf-16. Default: UTF-8.")
@click.option("--json", "as_json", is_flag=True, help="Print the ledger's entry as JSON.")
def command(sources: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Import chats, notes, tables, a pack or another memory server's data: all or nothing.

    A SOURCE is a file, a folder, a zip archive, - for standard input, or the postgres:// URL of a
    Go Stash database. Files may be chat messages as JSON or JSON Lines, Claude Code or Codex
    transcripts, ChatGPT or Claude exports, Markdown or text notes, CSV, a Mem0 get_all dump, the
    MCP memory server's memory.jsonl, or a pack from `stash export`. What is there already is
    skipped, and `stash rollback` undoes an import.
    """
    from stash.cli.progress import shown_progress
    from stash.cli.transfer import import_named

    with shown_progress() as progress:
        entry, notices = import_named(sources, given, progress)
    for notice in notices:
        click.echo(notice, err=True)
    click.echo(json.dumps(entry) if as_json else _described(entry))


def _described(entry: dict[str, Any]) -> str:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in sorted(entry["kinds"].items()))
    counts = f"{entry['added']:,} added{f' ({kinds})' if kinds else ''}"
    if entry["corrected"]:
        counts += f", {entry['corrected']:,} corrected"
    counts += f", {entry['duplicates']:,} already there"
    if entry["conflicts"]:
        counts += f", {entry['conflicts']:,} in conflict (see `stash contradiction list`)"
    if entry["id"] is None:
        return f"Dry run into {entry['namespace']}: {counts}. Nothing was changed."
    undo = f"Undo it with `stash rollback {entry['id']}`."
    return f"Import {entry['id']} into {entry['namespace']}: {counts}. {undo}"
