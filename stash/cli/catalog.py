"""What the command line knows of the operations.

It is generated from the registry, whose import would take longer than the call to a server.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any, TypedDict


class Entry(TypedDict):
    name: str
    description: str
    arguments: dict[str, Any]


@cache
def catalog() -> dict[str, Entry]:
    entries: dict[str, Entry] = json.loads((files("stash.cli") / "catalog.json").read_bytes())
    return entries
