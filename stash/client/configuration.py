"""What to paste into an agent so that it uses Stash."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

KEY_PLACEHOLDER = "YOUR_STASH_KEY"
HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd")


class Target(NamedTuple):
    """How an agent on this machine reaches Stash."""

    url: str
    key: str | None
    # The `stash` command by its full path, and the settings that it needs to find the same server.
    command: Sequence[str]
    environment: Mapping[str, str]


class Configuration(NamedTuple):
    where: str
    text: str


def mcp_configuration(url: str, key: str | None = None) -> dict[str, Any]:
    """The `mcpServers` form that most clients read, for the server at this address."""
    return {"mcpServers": {"stash": {"type": "http", **_remote(url, key)}}}


def _remote(url: str, key: str | None) -> dict[str, Any]:
    headers = {"headers": {"Authorization": f"Bearer {key}"}} if key else {}
    return {"url": f"{url.rstrip('/')}/mcp", **headers}


def _claude_code(target: Target) -> Configuration:
    settings = [f"{name}={shlex.quote(value)}" for name, value in target.environment.items()]
    command = " ".join([*settings, shlex.join([*target.command, "hook"])])
    hook = {"type": "command", "command": command, "timeout": 10}
    hooks = {event: [{"hooks": [hook]}] for event in HOOK_EVENTS}
    servers = mcp_configuration(target.url, target.key)
    add = shlex.quote(json.dumps(servers["mcpServers"]["stash"]))
    where = (
        'Put "hooks" in ~/.claude/settings.json. Put "mcpServers" in a project\'s .mcp.json, or '
        f"add the server to every project:\n  claude mcp add-json --scope user stash {add}"
    )
    if target.key:
        where += "\nThe hooks take their key from STASH_API_KEY, which may be in STASH_HOME/.env."
    return Configuration(where, _json({**servers, "hooks": hooks}))


def _claude_desktop(target: Target) -> Configuration:
    """Its file takes commands only, so a server's address needs a bridge."""
    where = "Put this in claude_desktop_config.json (Settings, Developer, Edit Config)."
    if "STASH_URL" in target.environment:
        where += " The bridge, mcp-remote, needs Node.js."
        command = ["npx", "-y", "mcp-remote", _remote(target.url, None)["url"]]
        command += ["--allow-http"] if target.url.startswith("http:") else []
        # Some versions split an argument at its spaces, so the value goes through a variable.
        command += ["--header", "Authorization:${STASH_BEARER}"] if target.key else []
        environment = {"STASH_BEARER": f"Bearer {target.key}"} if target.key else {}
    else:
        where += " It starts Stash itself, with the settings in STASH_HOME/.env."
        command = [*target.command, "stdio"]
        environment = {
            **target.environment,
            **({"STASH_API_KEY": target.key} if target.key else {}),
        }
    server = {"command": command[0], "args": command[1:], "env": environment}
    return Configuration(where, _json({"mcpServers": {"stash": server}}))


def _cursor(target: Target) -> Configuration:
    return Configuration(
        "Put this in ~/.cursor/mcp.json, or in a project's .cursor/mcp.json.",
        _json({"mcpServers": {"stash": _remote(target.url, target.key)}}),
    )


def _vscode(target: Target) -> Configuration:
    return Configuration(
        'Put this in a project\'s .vscode/mcp.json, or run "MCP: Open User Configuration".',
        _json({"servers": mcp_configuration(target.url, target.key)["mcpServers"]}),
    )


def _codex(target: Target) -> Configuration:
    server = _remote(target.url, target.key)
    # A JSON string of ASCII is a TOML string too.
    lines = ["[mcp_servers.stash]", f"url = {json.dumps(server['url'])}"]
    for name, value in server.get("headers", {}).items():
        lines.append(f"http_headers = {{ {name} = {json.dumps(value)} }}")
    return Configuration("Put this in ~/.codex/config.toml.", "\n".join(lines))


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)


CLIENTS: dict[str, Callable[[Target], Configuration]] = {
    "claude-code": _claude_code,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
    "vscode": _vscode,
    "codex": _codex,
}
