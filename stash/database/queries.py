"""The named statements in `sql/queries`, run on one connection."""

import logging
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import aiosql
import asyncpg

Row = dict[str, Any]
Made = TypeVar("Made")

# It warns of statements without a result operator; here the `Connection` method decides that.
logging.getLogger("aiosql").setLevel(logging.ERROR)


class Statement(NamedTuple):
    sql: str
    parameters: list[str]


@cache
def _parsed(file: str) -> Any:
    text = (files("stash.sql") / "queries" / f"{file}.sql").read_text("utf-8")
    return aiosql.from_str(text, "asyncpg", attribute=None, mandatory_parameters=False)


@cache
def statement(query: str) -> Statement:
    """`records.find` is the statement named `find` in `records.sql`.

    Words after the name are tables and columns that the code chose, never a caller:
    `kinds.load goals` puts `goals` in place of that statement's `{0}`.
    """
    file, name, *identifiers = query.replace(".", " ").split()
    queries = _parsed(file)
    sql = getattr(queries, name).sql
    parameters = queries.driver_adapter.var_sorted[name]
    return Statement(sql.format(*identifiers) if identifiers else sql, parameters)


def bind(query: str, values: dict[str, Any]) -> tuple[Any, ...]:
    """The statement's text, then its arguments in order."""
    sql, parameters = statement(query)
    return sql, *(values[name] for name in parameters)


class Connection:
    def __init__(self, raw: "asyncpg.Connection[asyncpg.Record]") -> None:
        self.raw = raw

    async def rows(self, query: str, /, **values: Any) -> list[Any]:
        """Each row as a dict. The caller's annotation says which keys it has."""
        return [dict(row) for row in await self.raw.fetch(*bind(query, values))]

    async def tuples(self, kind: Callable[..., Made], query: str, /, **values: Any) -> list[Made]:
        """Each row as `kind(*columns)`, which is quicker than a dict where rows are many."""
        return [kind(*row) for row in await self.raw.fetch(*bind(query, values))]

    async def row(self, query: str, /, **values: Any) -> Any:
        """The first row as a dict, or None."""
        row = await self.raw.fetchrow(*bind(query, values))
        return None if row is None else dict(row)

    async def value(self, query: str, /, **values: Any) -> Any:
        return await self.raw.fetchval(*bind(query, values))

    async def run(self, query: str, /, **values: Any) -> None:
        await self.raw.execute(*bind(query, values))
