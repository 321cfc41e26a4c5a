"""How commands and hooks find the server on this STASH_HOME, and start it when there is none."""

import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from stash.domain.errors import SetupError
from stash.domain.limits import MB
from stash.home import home_folder

# -P keeps the current folder, which may be a stranger's repository, off the import path.
STASH = (sys.executable, "-P", "-m", "stash")

if sys.platform == "win32":
    import msvcrt

    _DETACHED: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    }

    def _lock(file: IO[str], *, shared: bool) -> None:
        file.seek(4096)  # A locked byte cannot be read, so lock one past the address.
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    _DETACHED: dict[str, Any] = {"start_new_session": True}

    def _lock(file: IO[str], *, shared: bool) -> None:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def server_file(suffix: str) -> Path:
    """`.pid` is locked while the database's server lives, and `.lock` while it listens."""
    database = hashlib.sha256(os.environ.get("STASH_POSTGRES_DSN", "").encode()).hexdigest()
    return home_folder() / f"server-{database[:12]}{suffix}"


def log_file() -> Path:
    return home_folder() / "server.log"


@contextmanager
def holding(path: Path, text: str) -> Iterator[bool]:
    """Write the file and hold its lock. Yields False if another process has it."""
    with ExitStack() as stack:
        held = False
        # With an external database, the home folder may be read-only.
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = stack.enter_context(path.open("a"))
            # A process that only looks at the lock has it for an instant.
            while not (held := _took(file, shared=False)) and _live_text(path) is None:
                time.sleep(0.01)
            if held:
                path.write_text(text)
        yield held


@contextmanager
def published(url: str) -> Iterator[None]:
    """Write the address down for clients, and hold a lock that shows it to be live."""
    with holding(server_file(".lock"), url) as held, ExitStack() as stack:
        if held:
            (home_folder() / "server.url").write_text(url + "\n")
            stack.callback((home_folder() / "server.url").unlink, missing_ok=True)
        yield


def running_server() -> str | None:
    """Never a stale address, at which another Stash with other memories might now listen."""
    return _live_text(server_file(".lock")) or None


def server_process() -> int | None:
    """The process id of the database's server, which may still be starting."""
    return int(pid) if (pid := _live_text(server_file(".pid"))) else None


def any_running_server() -> str | None:
    """An agent seldom has the DSN of the shell in which the server was started."""
    others = map(_live_text, home_folder().glob("server-*.lock"))
    return running_server() or next(filter(None, others), None)


def start_in_background() -> None:
    """Start `stash serve`, unless it is running or starting, and return without waiting."""
    if os.environ.get("STASH_AUTOSTART", "").lower() in ("off", "false", "0"):
        raise SetupError("No server is running. Start `stash serve`, or set STASH_URL.")
    if server_process() or running_server():
        return
    used = max(home_folder().glob("server-*.lock"), key=os.path.getmtime, default=None)
    if used not in (None, server_file(".lock")):
        # A server on another database would open with none of the user's memories.
        raise SetupError(
            "No server is running, and the last one had another STASH_POSTGRES_DSN. Start `stash "
            f"serve`, or put the DSN in {home_folder() / '.env'} so that Stash can start itself."
        )
    home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    is_long = log_file().exists() and log_file().stat().st_size > MB
    with log_file().open("wb" if is_long else "ab") as log:
        detach("serve", "--background", output=log)


def detach(*arguments: str, given: bytes = b"", output: IO[bytes] | None = None) -> None:
    """Run a `stash` command that outlives this process and holds none of its pipes."""
    child = subprocess.Popen(
        [*STASH, *arguments],
        cwd=Path(sys.executable).anchor,
        env=os.environ | {"STASH_HOME": str(home_folder())},
        stdin=subprocess.PIPE,
        stdout=output or subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        **_DETACHED,
    )
    assert child.stdin
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(given)


def _took(file: IO[str], *, shared: bool) -> bool:
    try:
        _lock(file, shared=shared)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _live_text(path: Path) -> str | None:
    """The file's text if its writer still holds it. The system drops a dead process's locks."""
    with suppress(OSError), path.open() as file:
        if not _took(file, shared=True):
            return path.read_text()
    return None
