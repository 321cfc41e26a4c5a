import asyncio

import asyncpg
import pytest
from prometheus_client import REGISTRY

from stash.database import pool
from stash.database.connections import open_database
from stash.domain.errors import UnavailableError
from tests.support.infrastructure import running_postgres
from tests.support.postgres import execute

SLEEPERS = (
    "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(pool, "SUSPECT_SECONDS", 0.2)
    monkeypatch.setattr(pool, "CHECK_SECONDS", 0.5)


async def ask(database, statement="SELECT 1"):
    async with database.transaction() as connection:
        return await connection.raw.fetchval(statement)


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_failed_transaction_is_rolled_back_and_its_connection_reused(database_url):
    async with open_database(database_url, 1) as database:
        backend = await ask(database, "SELECT pg_backend_pid()")
        with pytest.raises(asyncpg.DivisionByZeroError):
            async with database.transaction() as connection:
                await connection.raw.execute("CREATE TABLE half_done (); SELECT 1 / 0")
        assert await ask(database, "SELECT to_regclass('half_done') IS NULL")
        assert await ask(database, "SELECT pg_backend_pid()") == backend


async def test_the_callers_own_os_error_is_not_blamed_on_the_database(database_url):
    async with open_database(database_url, 1) as database:
        with pytest.raises(FileNotFoundError):
            async with database.transaction():
                raise FileNotFoundError


async def test_a_cancelled_call_stops_its_statement_and_frees_its_connection(database_url):
    async with open_database(database_url, 1) as database:
        call = asyncio.create_task(ask(database, "SELECT pg_sleep(600)"))
        await until(lambda: execute(database_url, SLEEPERS))
        call.cancel()
        assert await ask(database) == 1
        assert not execute(database_url, SLEEPERS)


async def test_a_busy_pool_refuses_in_time_and_still_answers_probes(database_url, monkeypatch):
    monkeypatch.setattr(pool, "WAIT_SECONDS", 0.1)
    async with open_database(database_url, 1) as database, database.connect():
        with pytest.raises(UnavailableError, match="STASH_POOL_SIZE"):
            await ask(database)
        async with database.probe() as connection:
            assert await connection.raw.fetchval("SELECT 1") == 1
        busy = {"pool": "main", "state": "busy"}
        assert REGISTRY.get_sample_value("stash_pool_connections", busy) == 1


async def test_a_slow_statement_on_a_live_server_is_left_alone(database_url, monkeypatch):
    monkeypatch.setattr(pool, "SUSPECT_SECONDS", 0.1)
    async with open_database(database_url, 1) as database:
        assert await ask(database, "SELECT 1 FROM pg_sleep(0.7)") == 1


async def test_a_read_only_server_still_reads_and_says_why_it_does_not_write(database_url):
    url = f"{database_url}&options=-c%20default_transaction_read_only%3Don"
    async with open_database(url, 1) as database:
        with pytest.raises(UnavailableError, match="read-only"):
            await ask(database, "CREATE TABLE refused ()")
        assert await ask(database) == 1


async def test_calls_fail_plainly_while_the_server_is_dead_and_work_once_it_is_back(postgres):
    async with open_database(postgres.url, 2) as database:
        call = asyncio.create_task(ask(database, "SELECT pg_sleep(600)"))
        await until(lambda: execute(postgres.url, SLEEPERS))
        await ask(database)
        postgres.kill()
        with pytest.raises(UnavailableError, match="may or may not"):
            await call
        with pytest.raises(UnavailableError, match="does not answer") as refusal:
            await ask(database)
        assert str(postgres.port) not in str(refusal.value)
        postgres.start()
        assert await ask(database) == 1


async def test_nothing_waits_for_ever_on_a_frozen_server(postgres, impatient):
    async def probe():
        async with database.probe() as connection:
            return await connection.raw.fetchval("SELECT 1")

    async with open_database(f"{postgres.url}&connect_timeout=1", 2) as database:
        await ask(database)
        await probe()
        with postgres.frozen():
            calls = [probe(), *(ask(database) for _ in range(50))]
            async with asyncio.timeout(20):
                outcomes = await asyncio.gather(*calls, return_exceptions=True)
        assert all(isinstance(outcome, UnavailableError) for outcome in outcomes)
        assert await ask(database) == await probe() == 1


async def test_a_frozen_primary_is_left_for_the_promoted_replica(
    postgres, tmp_path_factory, impatient
):
    with running_postgres(tmp_path_factory.mktemp("pg"), primary=postgres) as replica:
        dsn = (
            f"host=127.0.0.1,127.0.0.1 port={replica.port},{postgres.port} "
            "user=stash dbname=postgres connect_timeout=1"
        )
        async with open_database(dsn, 2) as database:
            assert await ask(database, "SELECT inet_server_port()") == postgres.port
            with postgres.frozen():
                execute(replica.url, "SELECT pg_promote()")
                with pytest.raises(UnavailableError):
                    await ask(database)
                assert await ask(database, "SELECT inet_server_port()") == replica.port
