"""Stash as users run it: real processes."""

import time
from contextlib import ExitStack

import pytest

from benchmarks.service import running_stash
from tests.support.postgres import new_database


@pytest.fixture
def serve(database_url):
    """`serve("--no-worker", rate_limit=5)` starts a server on the test's database."""
    with ExitStack() as stack:

        def start(*arguments, **settings):
            settings = {"postgres_dsn": database_url, **settings}
            return stack.enter_context(running_stash(*arguments, **settings))

        yield start


@pytest.fixture(scope="session")
def service(postgres_url):
    """A server with a worker that tests share. Keep to your own namespace, and create no key."""
    with new_database(postgres_url) as url, running_stash(postgres_dsn=url) as running:
        yield running


def eventually(check, patience=60):
    """The first truthy result of `check`."""
    deadline = time.monotonic() + patience
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result
