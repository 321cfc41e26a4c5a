"""`stash connect --install` and `--remove`, in a home folder of the test's own."""

import json
import subprocess
import tomllib

import pytest
from click.testing import CliRunner

from stash.cli.commands.connect import command
from stash.client.configuration import CLIENTS
from stash.domain.errors import SetupError
from tests.support.processes import eventually
from tests.support.scripted_model import Response

OTHER_HOOK = {"type": "command", "command": "git stash list"}
OTHER_SERVER = {"command": "notes", "env": {"NOTES_PIN": "4419"}}
FILES = {
    ".claude.json": json.dumps({"name": "Zoë", "mcpServers": {"notes": OTHER_SERVER}}, indent=2),
    ".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [OTHER_HOOK]}]}}, indent=4),
    ".codex/config.toml": '# Mine\nmodel = "m"  # Fast\n\n[mcp_servers.notes]\ncommand = "4419"\n',
    ".cursor/mcp.json": '{\r\n\t"other": true\r\n}\r\n',
}
FILES[".claude.json"] = FILES[".claude.json"].replace("\\u00eb", "ë")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "user"


def connect(*arguments):
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(text.encode())


def files_in(home):
    found = (path for path in home.rglob("*") if path.is_file())
    return {str(path.relative_to(home)): path.read_bytes().decode() for path in found}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("files", [{}, FILES])
def test_installing_twice_and_removing_leaves_every_file_as_it_was(client, files, home):
    write(home, files)
    shown = connect(client, "--install")
    installed = files_in(home)
    assert "stdio" in str(installed)
    assert "stdio" in shown
    assert "4419" not in shown
    assert "already" in connect(client, "--install")
    assert files_in(home) == installed
    connect(client, "--remove")
    assert files_in(home) == files
    assert "was not there" in connect(client, "--remove")


def test_installing_keeps_the_rest_and_replaces_an_older_hook(home):
    older = {"type": "command", "command": "/old/bin/stash hook --namespace /mine"}
    settings = {"hooks": {"Stop": [{"hooks": [OTHER_HOOK, older]}]}}
    write(home, FILES | {"dotfiles.json": json.dumps(settings)})
    (home / ".claude/settings.json").unlink()
    (home / ".claude/settings.json").symlink_to(home / "dotfiles.json")
    connect("claude-code", "--install")
    connect("codex", "--install")
    files = files_in(home)
    other, own = json.loads(files["dotfiles.json"])["hooks"]["Stop"]
    assert other == {"hooks": [OTHER_HOOK]}
    assert own["hooks"][0]["command"].endswith("claude-code.env --namespace /mine")
    assert json.loads(files[".claude.json"])["mcpServers"]["notes"] == OTHER_SERVER
    assert files[".codex/config.toml"].startswith(FILES[".codex/config.toml"])
    servers = tomllib.loads(files[".codex/config.toml"])["mcp_servers"]
    assert servers["stash"]["args"][-2:] == ["--tools", "core"]


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": // none\n {}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "make"}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": ["Stop"]}'),
        ("claude-code", ".claude/settings.json/file", ""),
        ("cursor", ".cursor/mcp.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", 'mcp_servers = "none"'),
    ],
)
def test_a_bad_file_is_named_and_nothing_changes(client, name, text, home, tmp_path):
    write(home, {name: text})
    before = files_in(tmp_path)
    with pytest.raises(SetupError, match=name.removesuffix("/file")):
        connect(client, "--install")
    assert files_in(tmp_path) == before


def test_a_refused_key_or_a_missing_program_changes_nothing(model, tmp_path, monkeypatch):
    model.intercept = lambda request: Response(401, {"detail": "The key is not valid."})
    remote = ["--install", "--url", model.url.removesuffix("/v1"), "--key", "key-1"]
    with pytest.raises(SetupError, match="refused this key"):
        connect("codex", *remote)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match="Install Node"):
        connect("claude-desktop", *remote)
    assert files_in(tmp_path) == {}


def test_the_installed_hook_has_its_key_without_showing_it(model, home, tmp_path, monkeypatch):
    monkeypatch.setenv("STASH_HOME", str(tmp_path / "it's $HOME"))
    write(home, FILES)
    model.intercept = lambda request: Response(200, {"text": "A briefing"})
    url = model.url.removesuffix("/v1")
    assert "key-1" not in connect("claude-code", "--install", "--url", url, "--key", "key-1")
    holding = [name for name, text in files_in(tmp_path).items() if "key-1" in text]
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in holding] == [0o600, 0o600]
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    hook, event = hooks["SessionStart"][0]["hooks"][0], '{"hook_event_name": "SessionStart"}'

    def answer():
        return subprocess.check_output(hook["command"], shell=True, env={}, input=event, text=True)

    eventually(lambda: "A briefing" in answer())
    assert model.requests[-1].headers["authorization"] == "Bearer key-1"
