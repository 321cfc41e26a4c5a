"""What each agent needs in its configuration to use Stash, and in which files."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
import tomlkit

from stash.client.hooks import HOOK_EVENTS

KEY_PLACEHOLDER = "YOUR_STASH_KEY"


class Target(NamedTuple):
    """How an agent on this machine reaches Stash. Without a URL, it starts Stash itself."""

    url: str | None
    key: str | None
    # The `stash` command by its full path, and the settings that it needs to find the same server.
    command: Sequence[str]
    environment: Mapping[str, str]
    # A file with those settings and the key, which keeps the key out of the hooks' command line.
    env_file: Path | None = None


class Configuration(NamedTuple):
    """An MCP server for a section of one file, and for some agents hooks for another."""

    path: Path
    section: str
    server: dict[str, Any]
    hooks_path: Path | None = None
    hooks: Mapping[str, list[Any]] = {}
    advice: str = ""

    def text(self) -> str:
        """All of it as one document, to paste."""
        whole: dict[str, Any] = {self.section: {"stash": self.server}}
        whole |= {"hooks": dict(self.hooks)} if self.hooks else {}
        return tomlkit.dumps(whole) if self.path.suffix == ".toml" else json.dumps(whole, indent=2)


def mcp_configuration(url: str, key: str | None = None) -> dict[str, Any]:
    """The `mcpServers` form that most clients read, for the server at this address."""
    return {"mcpServers": {"stash": _typed(_server(Target(url, key, (), {})))}}


def _server(target: Target, *, core: bool = False) -> dict[str, Any]:
    """With hooks to capture and recall, the core tools are enough and cost far fewer tokens."""
    if target.url:
        headers = {"headers": {"Authorization": f"Bearer {target.key}"}} if target.key else {}
        return {"url": f"{target.url}/mcp{'?tools=core' if core else ''}", **headers}
    arguments = [*target.command[1:], "stdio", *(["--tools", "core"] if core else [])]
    environment = {**target.environment, **({"STASH_API_KEY": target.key} if target.key else {})}
    return {"command": target.command[0], "args": arguments, "env": environment}


def _typed(server: dict[str, Any]) -> dict[str, Any]:
    return {"type": "http" if "url" in server else "stdio", **server}


def _hooks(target: Target) -> dict[str, list[Any]]:
    words = [*target.command, "hook"]
    settings = [f"{name}={shlex.quote(value)}" for name, value in target.environment.items()]
    if target.env_file:
        words, settings = [*words, "--env-file", str(target.env_file)], []
    if sys.platform == "win32":
        # Bash, cmd and PowerShell all read forward slashes.
        call = subprocess.list2cmdline(word.replace("\\", "/") for word in words)
    else:
        call = shlex.join(words)
    command = " ".join([*settings, call])
    # Codex allows a session's last hook three seconds, and warns of more.
    limits = dict.fromkeys(HOOK_EVENTS, 10) | {"SessionEnd": 3}
    return {
        event: [{"hooks": [{"type": "command", "command": command, "timeout": seconds}]}]
        for event, seconds in limits.items()
    }


def _claude_code(target: Target) -> Configuration:
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    return Configuration(
        Path(folder or Path.home(), ".claude.json"),
        "mcpServers",
        _typed(_server(target, core=True)),
        Path(folder or Path.home() / ".claude", "settings.json"),
        _hooks(target),
    )


def _codex(target: Target) -> Configuration:
    folder = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    server = _server(target, core=True)
    if "headers" in server:
        server["http_headers"] = server.pop("headers")
    if "command" in server:
        server["startup_timeout_sec"] = 60  # After a reboot, PostgreSQL starts first.
    advice = "Codex runs a new hook only once you trust it: start Codex and review them in /hooks."
    return Configuration(
        folder / "config.toml", "mcp_servers", server, folder / "hooks.json", _hooks(target), advice
    )


def _claude_desktop(target: Target) -> Configuration:
    """Its file takes commands only, so a server's address needs a bridge."""
    path = _settings_folder("Claude") / "claude_desktop_config.json"
    server = _server(target)
    if not target.url:
        return Configuration(path, "mcpServers", server)
    arguments = ["-y", "mcp-remote", server["url"]]
    arguments += ["--allow-http"] if target.url.startswith("http:") else []
    # Some versions split an argument at its spaces, so the value goes through a variable.
    arguments += ["--header", "Authorization:${STASH_BEARER}"] if target.key else []
    environment = {"STASH_BEARER": f"Bearer {target.key}"} if target.key else {}
    bridge = {"command": "npx", "args": arguments, "env": environment}
    return Configuration(path, "mcpServers", bridge, advice="The bridge needs Node.js.")


def _cursor(target: Target) -> Configuration:
    return Configuration(Path.home() / ".cursor" / "mcp.json", "mcpServers", _server(target))


def _vscode(target: Target) -> Configuration:
    path = _settings_folder("Code") / "User" / "mcp.json"
    return Configuration(path, "servers", _typed(_server(target)))


def _settings_folder(application: str) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / application
    return platformdirs.user_config_path(application, appauthor=False, roaming=True)


CLIENTS: dict[str, Callable[[Target], Configuration]] = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "vscode": _vscode,
    "codex": _codex,
}
