"""What to paste into an agent so that it uses Stash."""

from typing import Any

KEY_PLACEHOLDER = "YOUR_STASH_KEY"


def mcp_configuration(url: str, key: str | None = None) -> dict[str, Any]:
    """The `mcpServers` form that most clients read, for the server at this address."""
    server: dict[str, Any] = {"type": "http", "url": f"{url.rstrip('/')}/mcp"}
    if key:
        server["headers"] = {"Authorization": f"Bearer {key}"}
    return {"mcpServers": {"stash": server}}
