import json
import os
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from stash.cli.commands.connect import command
from stash.client.configuration import CLIENTS, KEY_PLACEHOLDER
from tests.support.processes import eventually

URL = "https://stash.example.test/memory"
REMOTE = {"url": f"{URL}/mcp", "headers": {"Authorization": "Bearer key-1"}}


def printed(*arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def for_remote(client):
    return printed(client, "--url", f"{URL}/", "--key", "key-1")


def test_each_client_gets_its_own_format():
    core = REMOTE | {"url": f"{URL}/mcp?tools=core"}
    assert json.loads(for_remote("claude-code"))["mcpServers"] == {
        "stash": {"type": "http", **core}
    }
    assert json.loads(for_remote("VS Code")) == {"servers": {"stash": {"type": "http", **REMOTE}}}
    assert json.loads(for_remote("cursor")) == {"mcpServers": {"stash": REMOTE}}
    codex = tomllib.loads(for_remote("codex"))
    assert codex["mcp_servers"] == {"stash": {"url": core["url"], "http_headers": core["headers"]}}
    assert codex["hooks"] == json.loads(for_remote("claude-code"))["hooks"]


def test_claude_desktop_starts_stash_or_a_bridge_to_it():
    local = json.loads(printed("claude-desktop"))["mcpServers"]["stash"]
    assert os.access(local["command"], os.X_OK)
    assert local["args"][-1] == "stdio"
    assert local["env"] == {"STASH_HOME": os.environ["STASH_HOME"]}
    assert json.loads(for_remote("claude-desktop"))["mcpServers"]["stash"] == {
        "command": "npx",
        "args": ["-y", "mcp-remote", REMOTE["url"], "--header", "Authorization:${STASH_BEARER}"],
        "env": {"STASH_BEARER": "Bearer key-1"},
    }


@pytest.mark.parametrize("client", CLIENTS)
def test_a_key_is_printed_only_when_asked_for(client, monkeypatch):
    monkeypatch.setenv("STASH_API_KEY", "key-1")
    assert KEY_PLACEHOLDER in printed(client)
    assert "key-1" not in printed(client)


def test_the_printed_hook_runs_in_a_bare_shell(service, tmp_path, monkeypatch):
    monkeypatch.setenv("STASH_HOME", str(tmp_path / "it's $HOME"))
    hooks = json.loads(printed("claude-code", "--url", service.url))["hooks"]
    assert {"SessionStart", "UserPromptSubmit", "PreCompact", "Stop"} <= set(hooks)
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(tmp_path)})
    hook = hooks["SessionStart"][0]["hooks"][0]["command"]

    def answer():
        return subprocess.check_output(hook, shell=True, env={}, input=event, text=True)

    assert eventually(lambda: "<stash-memory>" in answer())
