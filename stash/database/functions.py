"""The search functions in `sql/functions`. They are code, so a database gets the running version's.

Nothing in the schema depends on them. Each carries the version as its comment.
"""

import hashlib
import re
from functools import cache
from importlib.resources import files


@cache
def source() -> str:
    folder = files("stash.sql") / "functions"
    names = sorted(file.name for file in folder.iterdir() if file.name.endswith(".sql"))
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def names() -> list[str]:
    return re.findall(r"^CREATE FUNCTION stash\.(\w+)", source(), re.MULTILINE)


@cache
def version() -> str:
    return "functions " + hashlib.sha256(source().encode()).hexdigest()[:16]
