import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import psycopg
import pytest

from stash.database.local.binaries import installed_binaries
from stash.database.local.cluster import Cluster
from stash.database.local.sharing import local_server
from stash.domain.errors import SetupError
from stash.home import cache_folder
from tests.support.infrastructure import signal_tree, unused_port
from tests.support.postgres import execute
from tests.support.processes import eventually

JOIN = """
import sys, pathlib
from stash.database.local.sharing import local_server
with local_server(*map(pathlib.Path, sys.argv[1:])) as dsn:
    print(dsn, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Private, too long for a socket's address, and awkward to quote."""
    return tmp_path_factory.mktemp("own") / ("Zoë's 100% own, " * 6) / "home"


@pytest.fixture
def cluster(home):
    return Cluster(home / "postgres", installed_binaries(cache_folder()))


@contextmanager
def other_process(home):
    command = [sys.executable, "-c", JOIN, home, cache_folder()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process


def answers(dsn):
    with suppress(psycopg.OperationalError):
        return execute(dsn, "SELECT 1")


def test_processes_share_one_server_and_the_last_one_out_stops_it(home, cluster):
    started = "SELECT pg_postmaster_start_time()"
    with other_process(home) as first, other_process(home) as second:
        first_dsn, second_dsn = (p.stdout.readline().strip() for p in (first, second))
        start = execute(first_dsn, started)
        first.communicate()
        assert execute(second_dsn, started) == start
    eventually(lambda: not cluster.is_running())


def test_the_server_is_private_durable_and_not_root(home, cluster):
    with local_server(home, cache_folder()) as dsn:
        server = psutil.Process(cluster.status().pid)
        assert server.uids().effective != 0
        assert execute(dsn, "SHOW listen_addresses") == [("",)]
        assert execute(dsn, "SHOW fsync") == [("on",)]
    for folder in (home.parents[1], home, cluster.data):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_start_after_everything_was_killed_finds_what_was_committed(home, cluster):
    with other_process(home) as process:
        execute(process.stdout.readline().strip(), "CREATE TABLE kept AS SELECT 7")
        signal_tree(process.pid, signal.SIGKILL)
    # After a reboot, the old process id may well be in use.
    pid_file = cluster.data / "postmaster.pid"
    pid_file.write_text("1\n" + pid_file.read_text().partition("\n")[2])
    with local_server(home, cache_folder()) as dsn:
        assert execute(dsn, "SELECT * FROM kept") == [(7,)]


def test_a_server_that_outlived_its_starter_is_joined_and_then_stopped(home, cluster):
    with other_process(home) as process:
        process.stdout.readline()
        process.kill()
    orphan = cluster.status().pid
    with local_server(home, cache_folder()):
        assert cluster.status().pid == orphan
    eventually(lambda: not cluster.is_running())


def test_a_server_that_dies_is_started_again(home, cluster):
    with local_server(home, cache_folder()) as dsn:
        killed = cluster.status().pid
        os.kill(killed, signal.SIGKILL)
        eventually(lambda: answers(dsn))
        assert cluster.status().pid != killed


def test_a_server_that_cannot_start_gives_its_reason(home, cluster):
    with local_server(home, cache_folder()) as dsn:
        execute(dsn, "ALTER SYSTEM SET shared_preload_libraries = absent")
    try:
        with pytest.raises(SetupError, match=r"absent.*server\.log"):  # noqa: SIM117
            with local_server(home, cache_folder()):
                pass
    finally:
        (cluster.data / "postgresql.auto.conf").write_text("")


def test_a_home_that_is_a_file_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="STASH_HOME"), local_server(tmp_path / "file", tmp_path):
        pass


def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch):
    for name in ("NO_PROXY", "no_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{unused_port()}")
    with pytest.raises(SetupError, match=r"Check the network.*STASH_POSTGRES_DSN"):
        installed_binaries(tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]
