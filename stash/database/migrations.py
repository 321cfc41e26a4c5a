"""Brings a database to the newest revision, in one transaction. Runs as a child process."""

from contextlib import AbstractContextManager
from importlib.resources import files

import psycopg
import sqlalchemy
from alembic import command
from alembic.config import Config
from psycopg.conninfo import make_conninfo

from stash.database import functions
from stash.database.child import serve_parent
from stash.database.dsn import writable
from stash.domain.errors import SetupError

_SCRIPTS = files("stash.sql") / "migrations"


def upgrade(dsn: str) -> None:
    try:
        with transaction(dsn) as connection:
            upgrade_to(connection, "head")
    except sqlalchemy.exc.DBAPIError as error:
        raise SetupError(_explain(error.orig)) from None


def transaction(dsn: str) -> AbstractContextManager[sqlalchemy.Connection]:
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(make_conninfo(**writable(dsn)), prepare_threshold=None),
        poolclass=sqlalchemy.NullPool,
        use_native_hstore=False,
    )
    return engine.begin()


def upgrade_to(connection: sqlalchemy.Connection, revision: str) -> None:
    configuration = Config(attributes={"connection": connection})
    configuration.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(configuration, revision)
    if revision == "head":
        _replace_functions(connection)


def _replace_functions(connection: sqlalchemy.Connection) -> None:
    given = {"names": ",".join(functions.names()), "version": functions.version()}
    for name, value in given.items():
        connection.exec_driver_sql("SELECT set_config(%s, %s, true)", (f"stash.{name}", value))
    run_script(connection, "drop_functions.sql")
    _execute(connection, functions.source())
    run_script(connection, "mark_functions.sql")


def run_script(connection: sqlalchemy.Connection, path: str) -> None:
    _execute(connection, _SCRIPTS.joinpath(path).read_text("utf-8"))


def _execute(connection: sqlalchemy.Connection, script: str) -> None:
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def run_folder(connection: sqlalchemy.Connection, folder: str) -> None:
    for name in sorted(file.name for file in (_SCRIPTS / folder).iterdir()):
        if name.endswith(".sql"):
            run_script(connection, f"{folder}/{name}")


def _explain(error: BaseException | None) -> str:
    cause = str(error).splitlines()[0]
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return (
            f"The role in STASH_POSTGRES_DSN may not set up the database ({cause}). Have an "
            "administrator run `CREATE EXTENSION vector` and `CREATE SCHEMA stash AUTHORIZATION "
            "that_role` in it."
        )
    return f"The database could not be migrated and is unchanged: {cause}."


if __name__ == "__main__":
    serve_parent(upgrade)
