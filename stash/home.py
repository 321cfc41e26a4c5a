"""Where Stash keeps its files. Light enough for the client to import."""

import os
from pathlib import Path

import platformdirs


def home_folder() -> Path:
    if home := os.environ.get("STASH_HOME"):
        return Path(home).expanduser().absolute()
    return Path("/var/lib/stash") if os.geteuid() == 0 else platformdirs.user_data_path("stash")


def cache_folder() -> Path:
    """Binaries and models. Root's are outside its home, so PostgreSQL's own user can read them."""
    if cache := os.environ.get("STASH_CACHE"):
        return Path(cache).expanduser().absolute()
    return Path("/var/cache/stash") if os.geteuid() == 0 else platformdirs.user_cache_path("stash")


def load_environment(env_file: Path | None = None) -> None:
    """Add the `STASH_` settings from files to the environment, which wins and children inherit.

    The current folder is never read: hooks run inside strangers' repositories.
    """
    if env_file:
        _load_file(env_file)
    _load_file(home_folder() / ".env")


def _load_file(path: Path) -> None:
    if os.access(path, os.R_OK):
        from dotenv import dotenv_values

        for name, value in dotenv_values(path, interpolate=False, encoding="utf-8-sig").items():
            if name.upper().startswith("STASH_") and value:
                os.environ.setdefault(name.upper(), value)
