"""Stash processes share one server: the first in starts it and the last one out stops it."""

import logging
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from stash.database.local.binaries import MAJOR_VERSION, installed_binaries
from stash.database.local.cluster import PORT, ROLE, Cluster, socket_path
from stash.database.local.locks import is_held, locked
from stash.domain.errors import SetupError

logger = logging.getLogger(__name__)

SOCKET_PATH_BYTES = 103  # The limit on macOS; Linux allows 107.
WATCH_SECONDS = 1


@contextmanager
def local_server(home: Path, cache: Path) -> Iterator[str]:
    """Start or join the server under `home`, keep it running, and yield its DSN."""
    if sys.platform == "win32":
        raise SetupError(
            "Stash cannot run its own PostgreSQL on Windows. Run Stash in WSL, or set "
            "STASH_POSTGRES_DSN to a PostgreSQL server that has pgvector."
        )
    folder = data_folder(home).parent
    turn, users = folder / "turn.lock", folder / "users.lock"

    def stop_if_unused() -> None:
        if folder.exists():
            with locked(turn):
                if not is_held(users):
                    cluster.stop()

    with ExitStack() as stack:
        try:
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            cluster = Cluster(folder, _binaries(home, cache))
            socket_folder = stack.enter_context(_addressable(cluster.data))
            stack.callback(stop_if_unused)
            with locked(turn):
                stack.enter_context(locked(users, shared=True))
                cluster.start(socket_folder)
        except OSError as error:
            raise SetupError(
                f"Cannot use {error.filename or folder}: {error.strerror}. STASH_HOME and "
                "STASH_CACHE must be folders that this user can write to, with free space."
            ) from None
        stack.enter_context(_watched(cluster, turn, socket_folder))
        yield f"postgresql://{ROLE}@/postgres?host={quote(str(socket_folder))}&port={PORT}"


def data_folder(home: Path) -> Path:
    return home.expanduser().absolute() / "postgres" / "data"


def _binaries(home: Path, cache: Path) -> Path:
    """Data can only be read by the major version that wrote it."""
    version = data_folder(home) / "PG_VERSION"
    major = version.read_text().strip() if version.exists() else MAJOR_VERSION
    return installed_binaries(cache.expanduser().absolute(), major)


@contextmanager
def _addressable(folder: Path) -> Iterator[Path]:
    """The folder, or a link to it if its path does not fit a socket address or a host list."""
    if len(bytes(socket_path(folder))) <= SOCKET_PATH_BYTES and "," not in str(folder):
        yield folder
        return
    # systemd-tmpfiles spares a locked folder.
    with tempfile.TemporaryDirectory(prefix="stash-", dir="/tmp") as short, locked(Path(short)):
        link = Path(short) / "socket"
        link.symlink_to(folder)
        yield link


@contextmanager
def _watched(cluster: Cluster, turn: Path, socket_folder: Path) -> Iterator[None]:
    """Start the server again whenever it has died."""
    leaving = threading.Event()

    def watch() -> None:
        while not leaving.wait(WATCH_SECONDS):
            try:
                with locked(turn):
                    if cluster.data.exists() and not cluster.is_running():
                        logger.warning("Stash's PostgreSQL has stopped; starting it again.")
                        cluster.start(socket_folder)
            except (SetupError, OSError) as error:
                logger.error("%s", error)
                leaving.wait(4 * WATCH_SECONDS)

    watcher = threading.Thread(target=watch, name="postgres-watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()
