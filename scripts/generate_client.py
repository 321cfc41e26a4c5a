"""Writes the Python client's typed layer from the registry: `python -m scripts.generate_client`."""

import subprocess
import sys
import textwrap
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints

from pydantic.fields import FieldInfo
from typing_extensions import is_typeddict

from stash.dispatch.arguments import Arguments
from stash.dispatch.registry import Operation, operations

FOLDER = Path(__file__).parents[1] / "stash" / "client"

_NOTICE = "Generated from the registry by `python -m scripts.generate_client`. Do not edit."
_RECORDS = '''"""What the operations take and return. Times are ISO 8601 strings.

{notice}
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, NotRequired, TypedDict

{classes}
'''
_METHODS = '''"""Each operation as a method. An option left as None takes the server's default.

{notice}
"""

# mypy: disable-error-code="no-any-return"

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal

from stash.client import records
from stash.client.base import Client, Operation

class Operations(Client):
{methods}
'''


class _Types:
    """Spells the server's types as they travel in JSON, and collects the records among them."""

    def __init__(self) -> None:
        self.classes: dict[str, str] = {}
        self._names: dict[type, str] = {}

    def spell(self, hint: Any, *, given: bool) -> str:
        """`given` is for what a caller passes, where more than one form will do."""
        origin, parts = get_origin(hint), get_args(hint)
        if origin in (Annotated, NotRequired):
            return self.spell(parts[0], given=given)
        if origin is Literal or _is_a(hint, Enum):
            values = [getattr(value, "value", value) for value in parts or hint]
            return f"Literal[{', '.join(map(repr, values))}]"
        inner = [self.spell(part, given=given) for part in parts if part is not ...]
        if origin in (Union, UnionType):
            return " | ".join(dict.fromkeys(inner))
        if _is_a(origin, Mapping):
            return f"{'Mapping' if given else 'dict'}[{', '.join(inner)}]"
        if _is_a(origin, Sequence):
            return f"{'Sequence' if given else 'list'}[{' | '.join(dict.fromkeys(inner))}]"
        if is_typeddict(hint) or _is_a(hint, Arguments):
            return f"records.{self._record(hint)}"
        if hint in (date, datetime, timedelta):
            return f"{'timedelta' if hint is timedelta else 'date'} | str" if given else "str"
        if hint in (str, int, float, bool, NoneType, Any):
            return "None" if hint is NoneType else str(hint.__name__)
        raise TypeError(f"The client has no spelling for {hint!r}.")

    def _record(self, record: Any) -> str:
        if record not in self._names:
            name = record.__name__.lstrip("_")
            if name in self._names.values():
                name = record.__module__.rpartition(".")[2].title().replace("_", "") + name
            self._names[record] = name
            self.classes[name] = self._definition(name, record)
        return self._names[record]

    def _definition(self, name: str, record: Any) -> str:
        if given := _is_a(record, Arguments):
            hints = {key: field.annotation for key, field in record.model_fields.items()}
            optional = {
                key for key, field in record.model_fields.items() if not field.is_required()
            }
        else:
            hints, optional = get_type_hints(record), record.__optional_keys__
        lines = [f"class {name}(TypedDict):"]
        for key, hint in hints.items():
            spelt = self.spell(hint, given=given).replace("records.", "")
            lines.append(f"    {key}: {f'NotRequired[{spelt}]' if key in optional else spelt}")
        return "\n".join(lines)


def _is_a(hint: Any, kind: type) -> bool:
    return isinstance(hint, type) and not is_typeddict(hint) and issubclass(hint, kind)


def _parameter(types: _Types, name: str, field: FieldInfo) -> str:
    spelt = types.spell(field.annotation, given=True).removesuffix(" | None")
    return f"{name}: {spelt}" if field.is_required() else f"{name}: {spelt} | None = None"


def _method(types: _Types, operation: Operation) -> str:
    fields = operation.arguments.model_fields
    # What is being said or asked comes first; where it goes, after.
    names = sorted(fields, key=lambda name: name.startswith("namespace"))
    required = [_parameter(types, n, fields[n]) for n in names if fields[n].is_required()]
    optional = [_parameter(types, n, fields[n]) for n in names if not fields[n].is_required()]
    optional += ["user: str | int | None = None"] if operation.takes_user else []
    parameters = ", ".join(["self", *required, *(["*", *optional] if optional else [])])
    description = operation.description.replace("\\", "\\\\").replace('"""', "'''")
    # The formatter may join the closing quotes to the last line.
    docstring = textwrap.indent(textwrap.fill(f'"""{description} """', 89), " " * 8)
    return (
        "    @Operation\n"
        f"    def {operation.name}({parameters}) -> {types.spell(operation.result, given=False)}:\n"
        f"{docstring}\n"
        f"        return self._call({operation.name!r}, locals())\n"
    )


def _tidied(path: Path, source: str) -> str:
    for action in (["check", "--select", "F401,I", "--fix-only"], ["format"]):
        command = [sys.executable, "-m", "ruff", *action, "--stdin-filename", str(path)]
        source = subprocess.run(
            command, input=source, capture_output=True, encoding="utf-8", check=True
        ).stdout
    return source


def generated_files() -> dict[Path, str]:
    types = _Types()
    methods = "\n".join(_method(types, operation) for operation in operations().values())
    classes = "\n\n".join(source for _, source in sorted(types.classes.items()))
    sources = {
        FOLDER / "operations.py": _METHODS.format(notice=_NOTICE, methods=methods),
        FOLDER / "records.py": _RECORDS.format(notice=_NOTICE, classes=classes),
    }
    return {path: _tidied(path, source) for path, source in sources.items()}


def write_files() -> None:
    for path, source in generated_files().items():
        path.write_text(source, encoding="utf-8")


if __name__ == "__main__":
    write_files()
