"""One PostgreSQL server for a test run, and a fresh database for each test."""

import os
import uuid
from contextlib import contextmanager

import psycopg
import pytest

from stash.database.local.locks import locked
from stash.database.local.sharing import local_server
from stash.database.setup import migrate
from stash.home import cache_folder

TEMPLATE = "migrated"


def execute(url, statement, parameters=None):
    """Run one statement by itself, and return its rows if it has any."""
    with psycopg.connect(url, autocommit=True, prepare_threshold=None) as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def url_of(server_url, database):
    return server_url.replace("/postgres?", f"/{database}?", 1)


@contextmanager
def new_database(server_url, template=TEMPLATE):
    """For fixtures of a wider scope than `database_url`."""
    name = f"test_{uuid.uuid4().hex}"
    execute(server_url, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield url_of(server_url, name)
    finally:
        execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_url(tmp_path_factory):
    """The run's server, which pytest-xdist's workers share as Stash's processes do."""
    run = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run = run.parent
    with local_server(run / "shared", cache_folder()) as url:
        with locked(run / "template.lock"):
            if not execute(url, "SELECT 1 FROM pg_database WHERE datname = %s", [TEMPLATE]):
                # No test kills this server, so it need not wait for the disk.
                execute(url, "ALTER SYSTEM SET fsync = off")
                execute(url, "SELECT pg_reload_conf()")
                execute(url, "DROP DATABASE IF EXISTS draft")
                execute(url, "CREATE DATABASE draft")
                migrate(url_of(url, "draft"))
                execute(url, f"ALTER DATABASE draft RENAME TO {TEMPLATE}")
        yield url


@pytest.fixture
def database_url(postgres_url):
    """A migrated, empty database."""
    with new_database(postgres_url) as url:
        yield url


@pytest.fixture
def blank_database_url(postgres_url):
    """A database that Stash has never seen."""
    with new_database(postgres_url, "template0") as url:
        yield url
