import errno
import os

import psutil
import pytest

from benchmarks.service import running_stash
from tests.support.infrastructure import running_postgres, small_disk
from tests.support.load import assert_kept_and_consolidated_once, memory, probes, under_load
from tests.support.postgres import execute
from tests.support.processes import eventually

HEALTHY = [200, 200, 200]
ALIVE_ONLY = [200, 503, 503]


def test_a_database_that_stops_dies_and_freezes_under_load_loses_nothing(primary):
    with running_stash(postgres_dsn=primary.url, consolidation_interval="1s") as server:
        eventually(lambda: execute(primary.url, "SELECT 1 FROM stash.workers"))
        [worker] = psutil.Process(server.process.pid).children()
        with under_load(server) as load:
            for fault in (primary.stop, primary.kill):
                fault()
                assert probes(server) == ALIVE_ONLY
                assert "database does not answer" in server.post("list_goals").json()["detail"]
                primary.start()
                load.wait_for_writes()
                assert probes(server) == HEALTHY
            with primary.frozen():
                assert server.http.get("/healthz").status_code == 503
            load.wait_for_writes()
            assert probes(server) == HEALTHY
        assert set(load.refusals) <= {503}
        assert_kept_and_consolidated_once(server, load.acknowledged)
        assert psutil.Process(server.process.pid).children() == [worker]
        assert "Traceback" not in server.log.read_text()


def test_a_failover_to_a_streaming_replica_needs_no_restart(primary, tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("pg"), primary=primary) as replica:
        execute(primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'")
        execute(primary.url, "SELECT pg_reload_conf()")
        eventually(
            lambda: (
                execute(primary.url, "SELECT sync_state FROM pg_stat_replication") == [("sync",)]
            )
        )
        dsn = f"postgres://stash@127.0.0.1:{replica.port},127.0.0.1:{primary.port}/postgres"
        with running_stash(postgres_dsn=dsn, consolidation_interval="1s") as server:
            with under_load(server) as load:
                primary.kill()
                assert probes(server) == ALIVE_ONLY
                execute(replica.url, "SELECT pg_promote()")
                load.wait_for_writes()
            assert set(load.refusals) <= {503}
            assert probes(server) == HEALTHY
            assert_kept_and_consolidated_once(server, load.acknowledged)


def test_a_full_disk_refuses_writes_plainly_and_loses_none(tmp_path):
    with (
        small_disk(tmp_path, megabytes=128) as disk,
        running_stash(home=disk / "home", consolidation_interval="1s") as server,
    ):
        ballast = disk / "ballast"
        with under_load(server) as load:
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                ballast.write_bytes(bytes(128 * 2**20))
            eventually(lambda: load.refusals)
            many = [memory(number) for number in range(50_000, 50_200)]
            refusal = server.post("remember_many", items=many)
            assert refusal.status_code == 503
            assert "disk is full" in refusal.json()["detail"]
            assert server.call("recall", query="Which port does svc1 use?")
            ballast.unlink()
            load.wait_for_writes()
        assert set(load.refusals) == {503}
        assert_kept_and_consolidated_once(server, load.acknowledged)
