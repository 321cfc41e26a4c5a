"""Whether a database suits this version of Stash. Nothing here changes it."""

from functools import cache
from importlib.resources import files

import asyncpg

from stash.database import functions
from stash.database.queries import Connection
from stash.domain.errors import SetupError

OLDEST_POSTGRES = 15
OLDEST_PGVECTOR = (0, 8)


@cache
def revisions() -> list[str]:
    """Oldest first. A revision's file name starts with its id, so Alembic need not be loaded."""
    versions = files("stash.sql") / "migrations" / "versions"
    return sorted(f.name.split("_")[0] for f in versions.iterdir() if f.name.endswith(".py"))


async def current_revision(connection: Connection) -> str | None:
    try:
        revision: str | None = await connection.value("schema.revision")
    except asyncpg.UndefinedTableError:
        return None
    return revision


async def schema_is_current(connection: Connection) -> bool:
    return await current_revision(connection) == revisions()[-1]


async def needs_migration(connection: Connection) -> bool:
    """Raises SetupError for a database that this version must not use."""
    revision = await current_revision(connection)
    if revision and revision not in revisions():
        raise SetupError(
            f"The database has schema revision {revision}, newer than this Stash knows "
            f"({revisions()[-1]}). Nothing was changed: upgrade Stash."
        )
    check_server(**await connection.row("schema.server"))
    return revision != revisions()[-1] or not await connection.value(
        "schema.has_functions", version=functions.version()
    )


def check_server(
    *, major: int, encoding: str, pgvector: str | None, pgvector_available: str | None
) -> None:
    if major < OLDEST_POSTGRES:
        raise SetupError(
            f"The server runs PostgreSQL {major} and Stash needs {OLDEST_POSTGRES} or newer. "
            "Upgrade it, or unset STASH_POSTGRES_DSN to let Stash run its own."
        )
    if encoding != "UTF8":
        raise SetupError(
            f"The database's encoding is {encoding} and Stash needs UTF8. Create one with "
            "`createdb --encoding=UTF8 --template=template0` and name it in STASH_POSTGRES_DSN."
        )
    if not (version := pgvector or pgvector_available):
        raise SetupError(
            "The PostgreSQL server has no pgvector extension. Install pgvector 0.8 or newer on it "
            f"(Debian: postgresql-{major}-pgvector), or unset STASH_POSTGRES_DSN to let Stash "
            "run its own PostgreSQL."
        )
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_PGVECTOR:
        raise SetupError(
            f"The database has pgvector {version} and Stash needs 0.8 or newer. Install a newer "
            "one on the server, then run `ALTER EXTENSION vector UPDATE` in the database."
        )
