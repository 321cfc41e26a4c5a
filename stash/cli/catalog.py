"""What the command line knows of the operations."""

from functools import cache
from typing import Any, TypedDict

from stash.operations.registry import operations
from stash.operations.schemas import arguments_schema


class Entry(TypedDict):
    name: str
    description: str
    arguments: dict[str, Any]


@cache
def catalog() -> dict[str, Entry]:
    return {
        name: Entry(name=name, description=op.description, arguments=arguments_schema(op))
        for name, op in operations().items()
    }
