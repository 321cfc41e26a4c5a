import pytest

from tests.support.infrastructure import running_postgres


@pytest.fixture
def primary(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("pg")) as server:
        yield server
