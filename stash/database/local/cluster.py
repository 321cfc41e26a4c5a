"""One PostgreSQL data folder and the server process that runs on it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from stash.database.local.locks import is_held, locked
from stash.domain.errors import SetupError

if sys.platform != "win32":
    import pwd

ROLE = "stash"
PORT = 5432  # It only names the socket.
START_SECONDS = 300  # Replaying the log after a crash can take minutes.
STOP_SECONDS = 3
LOG_BYTES = 1_000_000

_CONFIGURATION = f"""
# Stash's settings. Put your own in postgresql.auto.conf.
cluster_name = 'stash'
listen_addresses = ''
port = {PORT}
unix_socket_directories = '.'
max_connections = 200
shared_buffers = 192MB
autovacuum_naptime = 10s
jit = off
random_page_cost = 1.1
max_wal_size = 512MB
min_wal_size = 32MB
# Statements and the details of errors can quote a memory.
log_min_error_statement = panic
log_error_verbosity = terse
log_checkpoints = off
"""


class Status(NamedTuple):
    pid: int
    port: int
    ready: bool


def socket_path(folder: Path, port: int = PORT) -> Path:
    return folder / f".s.PGSQL.{port}"


class Cluster:
    """Callers take turns: no two processes may use the methods of one cluster at once."""

    def __init__(self, folder: Path, binaries: Path) -> None:
        self.data = folder / "data"
        self.log = folder / "server.log"
        self._binaries = binaries
        # Inherited by every server process, so it is free exactly when all of them are gone.
        self._alive = folder / "server.lock"

    def is_running(self) -> bool:
        return is_held(self._alive)

    def start(self, socket_folder: Path) -> None:
        """Return once the server accepts connections, whichever process launched it."""
        if not self.data.exists():
            self.create()
        launched = False
        deadline = time.monotonic() + START_SECONDS
        while not self._is_ready(socket_folder):
            if time.monotonic() > deadline or (launched and not self.is_running()):
                raise self._failure("start")
            if not launched and not self.is_running():
                self._launch()
                launched = True
            time.sleep(0.01)

    def stop(self) -> None:
        """Ask for a clean shutdown. A slow one finishes by itself after this process has gone."""
        if (status := self.status()) and self.is_running():
            with suppress(ProcessLookupError):
                os.kill(status.pid, signal.SIGINT)
            deadline = time.monotonic() + STOP_SECONDS
            while self.is_running() and time.monotonic() < deadline:
                time.sleep(0.01)

    def status(self) -> Status | None:
        """What the server last said of itself. It may have been killed since."""
        try:
            lines = (self.data / "postmaster.pid").read_bytes().splitlines()
            return Status(pid=int(lines[0]), port=int(lines[3]), ready=b"ready" in lines[7])
        except (FileNotFoundError, IndexError, ValueError):
            return None

    def create(self) -> None:
        """Build the data folder under another name, so that a kill leaves no half-made one."""
        draft = self.data.with_suffix(".new")
        with locked(self._alive) as alive:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(0o700)
            if os.geteuid() == 0:
                account = _unprivileged_account()
                os.chown(draft, account.pw_uid, account.pw_gid)
            options = ["--auth=trust", "--encoding=UTF8", "--locale=C", "--no-instructions"]
            unicode = ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
            if self._spawn("initdb", draft, alive, f"--username={ROLE}", *options, *unicode).wait():
                raise self._failure("create its data folder")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(_CONFIGURATION)
            configuration.flush()
            os.fsync(configuration.fileno())
        draft.rename(self.data)

    def _is_ready(self, socket_folder: Path) -> bool:
        if not (status := self.status()) or not status.ready:
            return False
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(1)
            return probe.connect_ex(str(socket_path(socket_folder, status.port))) == 0

    def _launch(self) -> None:
        # PostgreSQL would trust the process ids in these, which others may have by now.
        for stale in (self.data / "postmaster.pid", *self.data.glob(".s.PGSQL.*.lock")):
            stale.unlink(missing_ok=True)
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            self.log.replace(self.log.with_suffix(".log.1"))
        with locked(self._alive) as alive:
            server = self._spawn("postgres", self.data, alive)
        threading.Thread(target=server.wait, name="postgres-reaper", daemon=True).start()

    def _spawn(
        self, program: str, data: Path, alive: int, *arguments: str
    ) -> "subprocess.Popen[bytes]":
        identity: dict[str, Any] = {}
        path = data
        if os.geteuid() == 0:
            owner = data.stat()
            identity = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
            if sys.platform == "linux":
                # The child enters the folder as root, so no parent need be open to its user.
                path = Path("/proc/self/cwd")
        try:
            with self.log.open("ab") as log:
                return subprocess.Popen(
                    [self._binaries / program, "-D", path, *arguments],
                    cwd=data,
                    env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[alive],
                    start_new_session=True,  # Ctrl-C is for Stash, which then stops the server.
                    **identity,
                )
        except PermissionError:
            raise SetupError(
                f"PostgreSQL's user may not run the programs in {self._binaries}. Set STASH_CACHE "
                "to a folder that all users can enter, such as /var/cache/stash."
            ) from None

    def _failure(self, action: str) -> SetupError:
        lines = self.log.read_text(errors="replace").splitlines()[-10:]
        causes = [line for line in lines if any(w in line for w in ("FATAL", "PANIC", "error"))]
        cause = "".join((causes or lines)[-1:])
        return SetupError(f"Stash's PostgreSQL could not {action}: {cause} (see {self.log}).")


def _unprivileged_account() -> "pwd.struct_passwd":
    for name in ("stash", "postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise SetupError("PostgreSQL does not run as root. Add a user named stash: useradd -r stash")
