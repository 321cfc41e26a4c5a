"""A command for each operation: `stash create-goal`, also spelt `stash goal create`."""

import json
import sys
from typing import Any

import click

from stash.cli import backend
from stash.cli.catalog import Entry, catalog
from stash.cli.output import show

_NOUNS = {
    "goal": "Goals, and the trees that they form.",
    "hypothesis": "Beliefs that wait for evidence.",
    "failure": "What failed, and the lessons.",
    "context": "The working context of a namespace.",
    "namespace": "The namespace tree.",
    "contradiction": "Statements that clash.",
    "causal": "Links from cause to effect.",
    "keys": "API keys.",
}
_STEM_LENGTH = 3
_NAMESPACE_OPTIONS = ["-n", "--namespace", "--namespaces"]
# Where one optional argument is the obvious one, it may stand alone as well.
_OBVIOUS = {
    "forget": "id",
    "purge": "id",
    "briefing": "query",
    "profile": "query",
    "query_graph": "entity",
}


def _family(noun: str) -> dict[str, Entry]:
    """The operations named VERB_NOUN, by verb."""
    stem = noun[: max(len(noun) - 2, _STEM_LENGTH)]
    return {
        name.partition("_")[0]: entry
        for name, entry in catalog().items()
        if name.partition("_")[2].startswith(stem)
    }


def command_names() -> list[str]:
    grouped = {entry["name"] for noun in _NOUNS for entry in _family(noun).values()}
    return [*_NOUNS, *(name.replace("_", "-") for name in catalog() if name not in grouped)]


def find_command(name: str) -> click.Command | None:
    if name in _NOUNS:
        verbs = [_command(verb, entry) for verb, entry in _family(name).items()]
        return click.Group(name, verbs, help=_NOUNS[name])
    entry = catalog().get(name.replace("-", "_"))
    return _command(name, entry) if entry else None


def _command(name: str, entry: Entry) -> click.Command:
    properties = entry["arguments"]["properties"]
    positional = list(entry["arguments"].get("required", []))
    positional += [_OBVIOUS[entry["name"]]] if entry["name"] in _OBVIOUS else []

    def run(values: tuple[str, ...], as_json: bool, **options: Any) -> None:
        given = {option: value for option, value in options.items() if value is not None}
        open_places = [place for place in positional if place not in given]
        if len(values) > len(open_places):
            raise click.UsageError("Too many arguments. Put quotes around text that has spaces.")
        given.update(zip(open_places, values, strict=False))
        given.update({option: sys.stdin.read() for option, value in given.items() if value == "-"})
        reply = backend.call(entry["name"], given)
        if as_json:
            click.echo(json.dumps(reply.result, ensure_ascii=False))
        else:
            show(entry["name"], reply.result)
        for notice in reply.notices:
            click.echo(notice, err=True)

    usage = " ".join(place.upper() for place in positional)
    return click.Command(
        name,
        callback=run,
        help=entry["description"],
        epilog="An argument may be given as its option instead; - reads it from standard input."
        if positional
        else None,
        params=[
            click.Argument(["values"], nargs=-1, metavar=usage),
            *(_option(option, schema) for option, schema in properties.items()),
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, for scripts."),
        ],
    )


def _option(name: str, schema: dict[str, Any]) -> click.Option:
    spellings = [f"--{name.replace('_', '-')}"]
    if name in ("namespace", "namespaces"):
        spellings = _NAMESPACE_OPTIONS
    description = schema.get("description", "")
    if schema["type"] == "boolean":
        if schema.get("default"):
            spellings = [f"{spellings[0]}/--no-{spellings[0][2:]}"]
        return click.Option([*spellings, name], is_flag=True, default=None, help=description)
    if "default" in schema:
        description += f" Default: {schema['default']}"
    kinds = {"string": "TEXT", "array": "JSON"}
    metavar = "|".join(schema.get("enum", [])) or kinds.get(schema["type"], "NUMBER")
    return click.Option([*spellings, name], metavar=metavar, help=description)
