"""Servers that a test may break: PostgreSQL on loopback, a replica of it, and PgBouncer."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from stash.database.local.binaries import installed_binaries
from stash.database.local.cluster import Cluster
from stash.home import cache_folder
from tests.support.processes import eventually


def program(name):
    """Skips the test where the program is missing, except in CI, which must install it."""
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed")
    return path


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def signal_tree(pid, number):
    """Signal a process and all that descend from it."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.suspend()  # So that it forks no more.
        for process in (*parent.children(recursive=True), parent):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)


@contextmanager
def daemon(command, port, **options):
    """Run a program from when it listens on the port to the end of the block."""
    with subprocess.Popen(command, **options) as process:
        try:
            eventually(lambda: process.poll() is not None or listens(port))
            assert process.poll() is None, f"{command[0]} did not start"
            yield process
        finally:
            process.kill()


class Postgres:
    """Somebody else's server, as Stash sees it: nothing starts it again but the test."""

    def __init__(self, folder):
        self.port = unused_port()
        self.url = f"postgresql://stash@127.0.0.1:{self.port}/postgres?sslmode=disable"
        self.binaries = installed_binaries(cache_folder())
        self.cluster = Cluster(folder, self.binaries)

    def create(self, primary=None):
        data = self.cluster.data
        if primary:
            copy = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--pgdata", data]
            subprocess.run([self.binaries / "pg_basebackup", "-d", primary.url, *copy], check=True)
            for path in (data, *data.rglob("*")):
                shutil.chown(path, primary.cluster.data.owner())
        else:
            self.cluster.create()
        self.configure(listen_addresses="127.0.0.1", port=self.port)

    def configure(self, **settings):
        with (self.cluster.data / "postgresql.auto.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self.cluster.start(self.cluster.data)

    def stop(self):
        self.cluster.stop()
        eventually(lambda: not self.cluster.is_running())

    def kill(self):
        if self.cluster.is_running():
            signal_tree(self.cluster.status().pid, signal.SIGKILL)
        eventually(lambda: not self.cluster.is_running())

    @contextmanager
    def frozen(self):
        pid = self.cluster.status().pid
        signal_tree(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            signal_tree(pid, signal.SIGCONT)


@contextmanager
def running_postgres(folder, primary=None):
    server = Postgres(folder)
    server.create(primary)
    server.start()
    try:
        yield server
    finally:
        server.stop()
        shutil.rmtree(server.cluster.data)


@contextmanager
def pgbouncer(postgres, url=None):
    """Yield the URL of a PgBouncer in transaction mode that hands connections round."""
    executable, port = program("pgbouncer"), unused_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "users").write_text('"stash" ""\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder / 'users'}\npool_mode = transaction\n"
            "default_pool_size = 4\nserver_round_robin = 1\n"
            # No session state survives, so anything that relies on it fails every time.
            "server_reset_query_always = 1\n"
        )
        identity = {}
        if os.geteuid() == 0:
            identity["user"] = pwd.getpwnam("nobody").pw_uid
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, "nobody")
        with daemon([executable, "--quiet", folder / "pgbouncer.ini"], port, **identity):
            yield (url or postgres.url).replace(f":{postgres.port}/", f":{port}/")


@contextmanager
def small_disk(folder, megabytes):
    """A filesystem of its own, so that filling it harms nothing else."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a tmpfs is not permitted")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
