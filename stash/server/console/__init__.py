"""The web console: pages rendered on the server from the operations, with no script."""

from stash.server.console.routing import routes

__all__ = ["routes"]
