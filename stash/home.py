"""Where Stash keeps its files. Light enough for the client to import."""

import os
import sys
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    if home := os.environ.get("STASH_HOME"):
        return Path(home).expanduser().absolute()
    return Path("/var/lib/stash") if _is_root() else platformdirs.user_data_path("stash")


def cache_folder() -> Path:
    """Binaries and models. Root's are outside its home, so PostgreSQL's own user can read them."""
    if cache := os.environ.get("STASH_CACHE"):
        return Path(cache).expanduser().absolute()
    return Path("/var/cache/stash") if _is_root() else platformdirs.user_cache_path("stash")


def load_environment(env_file: Path | None = None) -> None:
    """Add the `STASH_` settings from files to the environment, which wins and children inherit.

    The current folder is never read: hooks run inside strangers' repositories.
    """
    if env_file:
        _load_file(env_file)
    _load_file(home_folder() / ".env")


def settings_in(path: Path) -> dict[str, str]:
    """The `STASH_` settings that a file gives, or none if it cannot be read."""
    if not os.access(path, os.R_OK):
        return {}
    from dotenv import dotenv_values

    given = dotenv_values(path, interpolate=False, encoding="utf-8-sig").items()
    return {n.upper(): value for n, value in given if n.upper().startswith("STASH_") and value}


def _load_file(path: Path) -> None:
    for name, value in settings_in(path).items():
        os.environ.setdefault(name, value)


def _is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0
