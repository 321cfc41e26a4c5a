"""A worker in a child process, for a run that is wanted while no other worker is running."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from datetime import timedelta

from pydantic import SecretStr

from stash.domain.errors import UnavailableError
from stash.runtime import Runtime
from stash.settings import Settings

# -P keeps the current folder off the import path. A supervised worker exits when its input closes.
WORKER = (sys.executable, "-P", "-m", "stash", "worker", "--supervised", "--http-port", "0")

# At most one for each database, however many callers wait.
_children: dict[int, "subprocess.Popen[bytes]"] = {}


class StandIn:
    """One caller's view of it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._relied_on: subprocess.Popen[bytes] | None = None

    async def ensure_worker(self, namespace_ids: Sequence[int]) -> None:
        if self._relied_on and self._relied_on.returncode:
            raise UnavailableError("Consolidation could not run. The server's log has the cause.")
        async with self._runtime.database.connect() as connection:
            if await connection.value("leases.have_workers", namespace_ids=namespace_ids):
                return
        key = id(self._runtime.database)
        if key not in _children:
            _children[key] = subprocess.Popen(
                [*WORKER, "--until-idle"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | _as_environment(self._runtime.settings),
            )
            threading.Thread(target=_reap, args=[key], daemon=True).start()
        self._relied_on = _children.get(key)


def _reap(key: int) -> None:
    with _children[key] as child:
        child.wait()
        del _children[key]


def _as_environment(settings: Settings) -> dict[str, str]:
    def as_text(value: object) -> str:
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        if isinstance(value, timedelta):
            return f"{value.total_seconds():f}s"
        return ",".join(value) if isinstance(value, list) else str(value)

    given = ((name, getattr(settings, name)) for name in settings.model_fields_set)
    return {f"STASH_{name.upper()}": as_text(value) for name, value in given if value is not None}
