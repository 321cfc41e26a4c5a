"""Alembic's entry point. `stash.store.migrations` supplies the connection and its transaction."""

from alembic import context

from stash.store.migrations import run_script

connection = context.config.attributes["connection"]
run_script(connection, "prepare.sql")
context.configure(connection=connection, version_table_schema="stash")
context.run_migrations()
