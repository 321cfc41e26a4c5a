"""From `stash connect --install` to the next session, with the real Claude Code and Codex."""

import os
import time

import pytest

from benchmarks.service import run_cli
from stash.client import Stash, local_server
from stash.client.projects import project_namespace
from stash.home import cache_folder
from tests.client.agents import Agents
from tests.client.providers import answering
from tests.support.processes import eventually

FACT = "Larkspur deploys from the branch harbor."
QUESTION = "Which branch does Larkspur deploy from?"
AGENTS = {
    "claude-code": (
        lambda prompt: ["claude", "-p", prompt, "--allowedTools", "Bash(echo:*)", "mcp__stash"],
        [("Bash", {"command": "echo built"}), ("mcp__stash__recall", {"query": "Quillon"})],
    ),
    "codex": (
        # A person trusts the hooks in Codex's /hooks screen; this is its switch for automation.
        lambda prompt: ["codex", "exec", "--dangerously-bypass-hook-trust", prompt],
        [("exec_command", {"cmd": "echo built"}), ("mcp__stash.recall", {"query": "Quillon"})],
    ),
}


@pytest.mark.parametrize("client", AGENTS)
def test_an_agent_remembers_across_a_reboot(client, tmp_path, model):
    agents, (command, calls) = Agents(tmp_path, model), AGENTS[client]
    settings = {"STASH_HOME": os.environ["STASH_HOME"], "STASH_CACHE": str(cache_folder())}
    with local_server.published("http://127.0.0.1:0"):  # So that it takes a free port.
        pass
    try:
        installed = run_cli(
            "connect", client, "--install", environment=agents.environment | settings
        )
        assert installed.returncode == 0, installed.stderr
        Stash(eventually(local_server.running_server, 120)).remember("Quillon runs on Tuesdays.")
        run_cli("stop")

        steps = list(calls)

        def script(request):
            if "mcp__stash" not in request.text and steps:
                # Codex sends its first request without waiting for its MCP servers.
                eventually(local_server.running_server, 120)
                time.sleep(5)
            call = steps.pop(0) if steps else None
            return answering("Noted.", call, f"call-{len(model.requests)}")(request)

        model.chat = script
        agents.run(*command(FACT))
        assert "Tuesdays" in model.requests[-1].text
        assert "list_hypotheses" not in model.requests[-1].text
        memory = Stash(eventually(local_server.running_server, 120))
        namespaces = [project_namespace(agents.repository)]
        eventually(lambda: len(memory.list_episodes(namespaces=namespaces)) >= 6)
        episodes = memory.list_episodes(namespaces=namespaces)[::-1]
        roles = ["user", "assistant", "assistant", "tool", "assistant", "assistant"]
        assert sorted(episode["role"] for episode in episodes) == sorted(roles)
        assert (episodes[0]["content"], episodes[0]["source"]) == (FACT, client)
        assert "Tuesdays" not in str(episodes)

        agents.run(*command(QUESTION))
        assert "harbor" in model.requests[-1].text
        run_cli("connect", client, "--remove", environment=agents.environment | settings)
        agents.run(*command(QUESTION))
        assert "harbor" not in model.requests[-1].text
        assert "mcp__stash" not in model.requests[-1].text
    finally:
        run_cli("stop")
