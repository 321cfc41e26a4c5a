"""After a reboot, an agent's first hook or `stash stdio` starts the shared server."""

import subprocess
import sys

import pytest

from benchmarks.service import run_cli
from stash.client import Stash, local_server
from tests.client.conversations import append, line, user
from tests.client.test_hooks import FACT, Session
from tests.support.processes import eventually


@pytest.fixture
def autostart(monkeypatch):
    """Servers start themselves, on a free port and not on the usual one."""
    monkeypatch.delenv("STASH_AUTOSTART")

    def last_ran_on_any_port():
        with local_server.published("http://127.0.0.1:0"):
            pass

    yield last_ran_on_any_port
    run_cli("stop")


def test_hooks_start_one_server_and_the_session_misses_nothing(
    autostart, database_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("STASH_POSTGRES_DSN", database_url)
    autostart()
    session = Session(tmp_path / "larkspur", "")
    append(session.transcript, line(user(FACT)))
    assert "starting" in session.send("SessionStart")["systemMessage"]
    session.send("Stop")
    url = eventually(local_server.running_server, patience=120)
    with Stash(url) as memory:
        eventually(lambda: memory.list_episodes(namespaces=[session.namespace]))
    assert session.namespace in session.context("UserPromptSubmit", prompt="Hello")
    assert session.namespace not in str(session.send("UserPromptSubmit", prompt="Hello"))
    assert local_server.log_file().read_text().count("is ready at") == 1
    assert "stash stop" in run_cli("serve", "--port", url.rpartition(":")[2]).stderr
    assert run_cli("stop").stdout == "Stopped.\n"
    assert local_server.running_server() is None


def test_stdio_leaves_the_shared_server_running(autostart):
    autostart()
    assert run_cli("stdio", input="").returncode == 0
    with Stash(eventually(local_server.running_server, patience=120)) as memory:
        assert memory.list_episodes() == []


def test_no_server_starts_on_another_database_than_the_last_one_had(
    autostart, tmp_path, monkeypatch
):
    with monkeypatch.context() as shell:
        shell.setenv("STASH_POSTGRES_DSN", "postgresql:///elsewhere")
        autostart()
    assert "STASH_POSTGRES_DSN" in Session(tmp_path, "").send("SessionStart")["systemMessage"]
    assert not local_server.log_file().exists()


def test_a_hook_never_calls_the_address_that_a_dead_server_left(model, tmp_path):
    (tmp_path / "home").mkdir()
    for path in (tmp_path / "home" / "server.url", local_server.server_file(".lock")):
        path.write_text(model.url.removesuffix("/v1"))
    assert "stash serve" in Session(tmp_path, "").send("SessionStart")["systemMessage"]
    assert not model.requests


def test_hooks_do_nothing_when_they_are_turned_off(model, tmp_path, monkeypatch):
    monkeypatch.setenv("STASH_HOOKS", "off")
    session = Session(tmp_path, model.url.removesuffix("/v1"))
    append(session.transcript, line(user(FACT)))
    assert [session.send(name) for name in ("SessionStart", "Stop")] == [None, None]
    assert not model.requests
    assert not (tmp_path / "home").exists()


AS_IF_ON_WINDOWS = """
import asyncio, click, dotenv, os, platformdirs, signal, ssl, subprocess, sys, types, uuid
sys.platform = "win32"
sys.modules |= dict.fromkeys(["fcntl", "pwd", "uvloop"]) | {"msvcrt": types.ModuleType("msvcrt")}
subprocess.CREATE_NO_WINDOW = subprocess.CREATE_NEW_PROCESS_GROUP = 0
del os.fork, os.geteuid, os.register_at_fork, os.setsid, signal.SIGHUP
import pathlib, pkgutil, stash.cli.commands, stash.client
for package in (stash.client, stash.cli.commands):
    for module in pkgutil.iter_modules(package.__path__):
        __import__(f"{package.__name__}.{module.name}")
from stash.database.local.sharing import local_server
local_server(pathlib.Path(), pathlib.Path()).__enter__()
"""


def test_the_client_and_the_commands_import_without_what_windows_lacks():
    ran = subprocess.run([sys.executable, "-c", AS_IF_ON_WINDOWS], capture_output=True, text=True)
    assert "Run Stash in WSL" in ran.stderr.splitlines()[-1], ran.stderr
