import pytest

from stash.database.setup import migrate
from tests.support.infrastructure import running_postgres


@pytest.fixture(scope="session")
def _breakable(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("pg")) as server:
        migrate(server.url)
        yield server


@pytest.fixture
def postgres(_breakable):
    """A migrated server on loopback, which the test may stop, kill or freeze."""
    _breakable.start()
    return _breakable
