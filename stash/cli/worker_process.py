"""Starts a worker as a child process, for a run that is wanted while no worker is running."""

import os
import subprocess
import sys
import threading
from datetime import timedelta

from pydantic import SecretStr

from stash.settings import Settings

# -P keeps the current folder off the import path. A supervised worker exits when its input closes.
WORKER = (sys.executable, "-P", "-m", "stash", "worker", "--supervised", "--http-port", "0")


class OnDemandWorker:
    """Keeps at most one child running, however many callers wait for it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        if self._child is None or self._child.returncode is not None:
            self._child = subprocess.Popen(
                [*WORKER, "--until-idle"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | _as_environment(self._settings),
            )
            threading.Thread(target=_reap, args=[self._child], daemon=True).start()
        return self._child


def _reap(child: "subprocess.Popen[bytes]") -> None:
    with child:
        child.wait()


def _as_environment(settings: Settings) -> dict[str, str]:
    def as_text(value: object) -> str:
        if isinstance(value, SecretStr):
            return value.get_secret_value()
        if isinstance(value, timedelta):
            return f"{value.total_seconds():f}s"
        return ",".join(value) if isinstance(value, list) else str(value)

    given = ((name, getattr(settings, name)) for name in settings.model_fields_set)
    return {f"STASH_{name.upper()}": as_text(value) for name, value in given if value is not None}
