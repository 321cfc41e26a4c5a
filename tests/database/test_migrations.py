import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
from alembic.script import ScriptDirectory

from stash.database.schema import check_server, revisions, schema_is_current
from stash.database.setup import inspect_database, migrate
from stash.domain.errors import SetupError
from tests.support.postgres import execute, new_database, url_of

SUITABLE = {"major": 15, "encoding": "UTF8", "pgvector": None, "pgvector_available": "0.10.1"}


def test_file_names_give_the_same_revisions_as_alembic():
    scripts = ScriptDirectory(str(files("stash.sql") / "migrations"))
    assert revisions() == [script.revision for script in scripts.walk_revisions()][::-1]


def test_processes_that_start_together_migrate_once(blank_database_url):
    assert not inspect_database(blank_database_url, schema_is_current)
    with ThreadPoolExecutor() as threads:
        list(threads.map(migrate, [blank_database_url] * 3))
    assert inspect_database(blank_database_url, schema_is_current)
    assert execute(blank_database_url, "SELECT slug FROM stash.namespaces") == [("/",)]


def test_a_newer_database_is_refused_untouched(database_url):
    execute(database_url, "UPDATE stash.alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match=r"9999.*upgrade Stash"):
        migrate(database_url)
    assert execute(database_url, "SELECT * FROM stash.alembic_version") == [("9999",)]


def test_a_failed_migration_leaves_nothing_behind(blank_database_url):
    execute(blank_database_url, "CREATE SCHEMA stash; CREATE TABLE stash.records ()")
    with pytest.raises(SetupError, match=r"unchanged.*already exists"):
        migrate(blank_database_url)
    tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'stash'"
    assert execute(blank_database_url, tables) == [("records",)]


def test_the_advice_for_a_role_without_rights_is_enough(postgres):
    execute(postgres.url, "CREATE ROLE modest LOGIN")
    with new_database(postgres.url, "template0") as url:
        modest = url.replace("stash@", "modest@")
        with pytest.raises(SetupError, match="CREATE EXTENSION vector"):
            migrate(modest)
        execute(url, "CREATE EXTENSION vector; CREATE SCHEMA stash AUTHORIZATION modest")
        migrate(modest)
        assert inspect_database(modest, schema_is_current)


def test_a_missing_database_is_named(postgres_url):
    with pytest.raises(SetupError, match='"absent" does not exist'):
        migrate(url_of(postgres_url, "absent"))


def test_an_old_pgvector_is_refused(blank_database_url):
    execute(blank_database_url, "CREATE EXTENSION vector")
    execute(blank_database_url, "UPDATE pg_extension SET extversion = '0.7.4'")
    with pytest.raises(SetupError, match=r"pgvector 0\.7\.4.*ALTER EXTENSION"):
        migrate(blank_database_url)


@pytest.mark.parametrize(
    ("flaw", "advice"),
    [
        ({"major": 14}, "needs 15"),
        ({"encoding": "LATIN1"}, "UTF8"),
        ({"pgvector_available": None}, "postgresql-15-pgvector"),
    ],
)
def test_an_unsuitable_server_is_refused_with_advice(flaw, advice):
    check_server(**SUITABLE)
    with pytest.raises(SetupError, match=advice):
        check_server(**SUITABLE | flaw)


def test_migrating_loads_no_migration_library_into_the_process(blank_database_url):
    script = (
        "import sys; from stash.database.setup import migrate; migrate(sys.argv[1]);"
        "print({'alembic', 'sqlalchemy', 'psycopg', 'rattler'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, blank_database_url], text=True)
    assert loaded == "set()\n"
