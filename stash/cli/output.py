"""Results for people: tables, in which stored text can never act as markup or terminal codes."""

import re
from typing import Any

import click

# Printed alone, so that it can be piped or captured.
_SOLE_FIELD = {"create_key": "key", "briefing": "text", "profile": "text"}
_NOT_IN_TABLES = {"namespace_id", "created_at", "method", "strain", "source_fact_ids"}
_MOST_COLUMNS = 7
_CELL_CHARACTERS = 400
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d):[\d.]+Z")


def show(operation: str, result: Any) -> None:
    if operation in _SOLE_FIELD:
        click.echo(_text(result[_SOLE_FIELD[operation]]))
    elif isinstance(result, list):
        _table(result)
    else:
        _fields(result)


def _fields(result: dict[str, Any]) -> None:
    for name, value in result.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            click.secho(f"{name}:", bold=True)
            _table(value)
        elif value not in (None, "", [], {}):
            click.echo(f"{click.style(f'{name}:', bold=True)} {_text(value)}")


def _table(rows: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows:
        click.echo("Nothing found.")
        return
    filled = (name for row in rows for name, value in row.items() if value not in (None, "", []))
    columns = [name for name in dict.fromkeys(filled) if name not in _NOT_IN_TABLES]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in columns[:_MOST_COLUMNS]:
        narrow = all(len(_text(row.get(name))) <= 16 for row in rows)
        table.add_column(name, no_wrap=narrow, overflow="fold")
    for row in rows:
        cells = (_text(row.get(name)) for name in columns[:_MOST_COLUMNS])
        table.add_row(*(Text(_clipped(cell)) for cell in cells))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # One line a row, for grep.
    console.print(table)


def _clipped(cell: str) -> str:
    return cell if len(cell) <= _CELL_CHARACTERS else cell[:_CELL_CHARACTERS] + "…"


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        return "(" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items()) + ")"
    if moment := _TIME.fullmatch(str(value)):
        return " ".join(moment.groups())
    return _CONTROL.sub("\ufffd", str(value))
