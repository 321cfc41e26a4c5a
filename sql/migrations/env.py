"""Alembic starts here. `stash.database.migrations` supplies the connection and transaction."""

from alembic import context

from stash.database.migrations import run_script

connection = context.config.attributes["connection"]
run_script(connection, "prepare.sql")
context.configure(connection=connection, version_table_schema="stash")
context.run_migrations()
