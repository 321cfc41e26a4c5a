"""The Python client, model wrappers and agent hooks.

Each name is loaded on first use, because every hook and command imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from stash.domain.errors import StashError

__all__ = ["AsyncStash", "Stash", "StashError", "flush", "wrap"]

_MODULES = {"AsyncStash": "clients", "Stash": "clients", "flush": "writer", "wrap": "wrappers"}

if TYPE_CHECKING:
    from stash.client.clients import AsyncStash, Stash
    from stash.client.wrappers import wrap
    from stash.client.writer import flush
else:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
