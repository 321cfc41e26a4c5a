"""How commands find the server that is running on their own database."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from stash.home import home_folder


def _marker() -> Path:
    database = hashlib.sha256(os.environ.get("STASH_POSTGRES_DSN", "").encode()).hexdigest()
    return home_folder() / f"server-{database[:12]}.lock"


@contextmanager
def published(url: str) -> Iterator[None]:
    """Write the address down for clients, and hold a lock that shows it to be live."""
    with ExitStack() as stack:
        # With an external database, the home folder may be read-only.
        with suppress(OSError):
            home_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            marker = stack.enter_context(_marker().open("a"))
            fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _marker().write_text(url)
            (home_folder() / "server.url").write_text(url + "\n")
            stack.callback((home_folder() / "server.url").unlink, missing_ok=True)
        yield


def running_server() -> str | None:
    """Never a stale address, at which another Stash with other memories might now listen."""
    with suppress(OSError), _marker().open() as marker:
        try:
            fcntl.flock(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return marker.read() or None
    return None
