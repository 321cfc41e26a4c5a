import shutil
import subprocess
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pgvector import HalfVector

from stash.database import queries
from stash.database.connections import open_database
from stash.database.dsn import from_pgx, read_servers
from stash.database.setup import inspect_database, migrate
from stash.domain.errors import SetupError
from tests.support.infrastructure import pgbouncer, unused_port
from tests.support.postgres import execute, new_database


def value_at(dsn, statement):
    return inspect_database(dsn, lambda connection: connection.raw.fetchval(statement))


@pytest.mark.parametrize(
    "template",
    [
        "postgres://stash@127.0.0.1:{port}/postgres",
        " postgresql://stash@127.0.0.1:{port}/postgres?sslmode=prefer&keepalives=1\n",
        "postgresql://stash@127.0.0.1:{dead},127.0.0.1:{port}/postgres?connect_timeout=3",
        "postgresql:///postgres?host=127.0.0.1&port={port}&user=stash&channel_binding=prefer",
        "host=127.0.0.1 port = {port} user=stash dbname='postgres' target_session_attrs=primary",
        "hostaddr=127.0.0.1 port={port} user=stash dbname=postgres options='-c work_mem=5MB'",
    ],
)
def test_a_dsn_is_read_as_libpq_reads_it(postgres, template):
    dsn = template.format(port=postgres.port, dead=unused_port())
    assert value_at(dsn, "SELECT current_setting('application_name')") == "stash"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1))
def test_any_password_reaches_the_driver_unchanged(password):
    [server] = read_servers(f"postgres://me:{quote(password, safe='')}@[::1]:6432/db")
    assert parse_qs(urlsplit(server.url).query)["password"] == [password]


@pytest.mark.parametrize(
    ("dsn", "advice"),
    [
        ("postgres://me:hun%ter2@127.0.0.1/db", "Percent-encode"),
        ("postgres://me:hun@ter2@127.0.0.1/db", "Percent-encode"),
        ("postgres://me:ter2/x@127.0.0.1/db", "Percent-encode"),
        ("mysql://me:hunter2@127.0.0.1/db", "must look like"),
        ("postgres://me:hunter2@127.0.0.1/db?pgbouncer=true", 'parameter: "pgbouncer"'),
        ("postgres://me:hunter2@127.0.0.1/db?gssencmode=require", "cannot honour gssencmode"),
    ],
)
def test_a_bad_dsn_is_explained_without_its_password(dsn, advice):
    with pytest.raises(SetupError, match=advice) as refusal:
        read_servers(dsn)
    assert "ter2" not in str(refusal.value)


def test_an_unreachable_server_is_named_with_the_cause_and_the_remedy():
    port = unused_port()
    with pytest.raises(SetupError, match=f"{port}: Connection refused.*STASH_POSTGRES_DSN"):
        migrate(f"postgres://me:hunter2@127.0.0.1:{port}/db")


def test_sslmode_is_enforced(postgres, tmp_path, monkeypatch):
    url = f"postgres://stash@127.0.0.1:{postgres.port}/postgres"
    encrypted = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    with pytest.raises(SetupError, match="SSL"):
        value_at(f"{url}?sslmode=require", encrypted)

    data = postgres.cluster.data
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", "server.key", "-out", "server.crt"]
    subprocess.run([postgres.binaries / "openssl", *request.split(), *files], cwd=data, check=True)
    for name in ("server.key", "server.crt"):
        shutil.chown(data / name, data.owner())
    postgres.stop()
    postgres.configure(ssl="on")
    postgres.start()

    assert value_at(f"{url}?sslmode=require", encrypted)
    assert value_at(f"{url}?sslmode=verify-full&sslrootcert={data}/server.crt", encrypted)
    for unverifiable in ("sslrootcert=system", "sslmode=require&channel_binding=require"):
        with pytest.raises(SetupError, match="certificate"):
            value_at(f"{url}?{unverifiable}", encrypted)

    # Some systems keep their roots in a folder, and have no file of them.
    shutil.copy(data / "server.crt", tmp_path)
    subprocess.run([postgres.binaries / "openssl", "rehash", tmp_path], check=True)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing"))
    assert value_at(f"{url}?sslmode=require&channel_binding=require", encrypted)


def test_a_url_for_gos_driver_connects(postgres):
    query = "pool_max_conns=4&connect_timeout=9&keepalives=1&timezone=UTC&search_path=old,public"
    url = from_pgx(f"postgres://stash@127.0.0.1:{postgres.port}/postgres?{query}")
    assert "old,public" in value_at(url, "SELECT current_setting('search_path')")


@pytest.fixture
def vector_elsewhere(postgres):
    with new_database(postgres.url, "template0") as url:
        execute(url, 'CREATE SCHEMA "Add Ons"; CREATE EXTENSION vector SCHEMA "Add Ons"')
        yield url


@pytest.fixture
def bouncer_url(postgres, vector_elsewhere):
    with pgbouncer(postgres, vector_elsewhere) as url:
        yield url


@pytest.fixture(params=["vector_elsewhere", "bouncer_url"])
def awkward_url(request):
    url = request.getfixturevalue(request.param)
    migrate(url)
    return url


async def test_pgvector_may_be_in_any_schema_with_or_without_a_pooler(awkward_url, monkeypatch):
    distance = queries.Statement("SELECT $1::halfvec <-> '[0, 0]'", ["vector"])
    real = queries.statement
    monkeypatch.setattr(queries, "statement", lambda q: distance if q == "distance" else real(q))
    async with open_database(awkward_url, 2) as database:
        for borrow in (database.connect, database.transaction) * 3:
            async with borrow() as connection:
                assert await connection.value("distance", vector=HalfVector([3, 4])) == 5
