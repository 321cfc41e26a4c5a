"""PostgreSQL's programs, cached by major version."""

import shutil
from pathlib import Path

from stash.database.child import run_in_child
from stash.database.local.locks import locked

MAJOR_VERSION = "18"


def installed_binaries(cache: Path, major: str = MAJOR_VERSION) -> Path:
    """The `bin` folder, downloaded if this is the first use."""
    prefix = cache / f"postgresql-{major}"
    complete = prefix / ".complete"
    if not complete.exists():
        if not cache.exists():
            cache.mkdir(parents=True, exist_ok=True)
            cache.chmod(0o755)
        with locked(cache / f"postgresql-{major}.lock"):
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                run_in_child("stash.database.local.download", prefix=str(prefix), major=major)
                complete.touch()
    return prefix / "bin"
