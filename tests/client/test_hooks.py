import json
import re

import pytest

from benchmarks.service import environment_with, run_cli
from stash.client.projects import plain_namespace, project_namespace
from tests.client.conversations import append, assistant, line, stored, user
from tests.support.processes import eventually
from tests.support.scripted_model import Response

FACT = "Larkspur deploys from the branch harbor."


class Session:
    """Sends the events that Claude Code's hook reference describes."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        self.transcript = folder / "transcript.jsonl"
        self.namespace = project_namespace(folder)

    def send(self, name, *arguments, **fields):
        event = {"session_id": "session-1", "transcript_path": str(self.transcript)}
        event |= {"cwd": str(self.folder), "hook_event_name": name, **fields}
        environment = environment_with(url=self.url) | {"CLAUDE_PROJECT_DIR": ""}
        ran = run_cli("hook", *arguments, input=json.dumps(event), environment=environment)
        assert ran.returncode == 0
        return json.loads(ran.stdout) if ran.stdout else None

    def context(self, name, *arguments, **fields):
        # On a busy machine, the server may miss the hook's deadline.
        output = eventually(
            lambda: (self.send(name, *arguments, **fields) or {}).get("hookSpecificOutput")
        )
        assert output["hookEventName"] == name
        return output["additionalContext"]


@pytest.fixture
def session(tmp_path, service):
    return Session(tmp_path / tmp_path.name, service.url)


def wait_for(service, session, turns):
    eventually(lambda: len(stored(service, session.namespace)) >= len(turns))
    assert sorted(stored(service, session.namespace)) == sorted(turns)


def test_a_session_starts_with_its_projects_briefing_and_the_agents_own(session, memory, tmp_path):
    memory.create_goal("Ship the importer", namespace=session.namespace)
    memory.create_goal("Tidy the changelog", namespace=plain_namespace(session.namespace))
    memory.create_goal("Answer in short sentences", namespace="/self/preferences")
    namesake = Session(tmp_path / "other" / session.folder.name, session.url)
    memory.create_goal("Repaint the shed", namespace=namesake.namespace)
    context = session.context("SessionStart", source="startup")
    for expected in (session.namespace, "importer", "changelog", "short sentences"):
        assert expected in context
    assert "shed" not in context


def test_a_prompt_gets_the_memories_that_bear_on_it(session, memory, namespace):
    memory.remember(FACT, namespace=session.namespace)
    memory.remember("Quillon deploys from the branch main.", namespace=namespace)
    prompt = "Which branch does Larkspur deploy from?" + "\nlog line" * 10_000
    context = session.context("UserPromptSubmit", prompt=prompt)
    assert re.fullmatch(rf"<stash-memory>.*{FACT}\n</stash-memory>", context, re.DOTALL)
    chosen = session.context("UserPromptSubmit", "--namespace", namespace, prompt="Quillon branch?")
    assert "Quillon" in chosen
    assert session.send("UserPromptSubmit", prompt="a recipe for sourdough starter") is None


def test_a_repository_keeps_its_memories_when_it_gains_a_remote(session, memory):
    memory.remember(FACT, namespace=session.namespace)
    (session.folder / ".git/config").write_text('[remote "origin"]\nurl = git@example.test:a/b\n')
    assert project_namespace(session.folder) != session.namespace
    assert FACT in session.context("UserPromptSubmit", prompt="Which branch is Larkspur's?")


def test_each_turn_is_captured_once_with_its_role(session, service):
    append(session.transcript, line(user(FACT)), line(assistant("Noted.")))
    assert session.send("Stop", stop_hook_active=False) is None
    wait_for(service, session, [("user", FACT), ("assistant", "Noted.")])
    unfinished = json.dumps(line(user(FACT)))
    with session.transcript.open("a") as file:
        file.write("not JSON\n" + unfinished[:40])
    assert session.send("PreCompact", trigger="auto", custom_instructions="") is None
    with session.transcript.open("a") as file:
        file.write(unfinished[40:] + "\n")
    session.send("SessionEnd", reason="other")
    wait_for(service, session, [("user", FACT), ("assistant", "Noted."), ("user", FACT)])


def test_a_reply_that_is_written_after_the_stop_event_is_captured(session, service):
    append(session.transcript, line(user(FACT)))
    session.send("Stop", last_assistant_message="Noted.")
    append(session.transcript, line(assistant("Noted.")))
    wait_for(service, session, [("user", FACT), ("assistant", "Noted.")])


def test_a_rewritten_transcript_is_read_again_and_a_corrected_turn_stays_so(session, service):
    first = line(user(FACT))
    append(session.transcript, first)
    session.send("Stop")
    wait_for(service, session, [("user", FACT)])
    session.transcript.unlink()
    edited = first | {"message": user("Other words under the same id.")}
    append(session.transcript, line(user("Earlier.")), edited, line(user("Later.")))
    session.send("Stop")
    wait_for(service, session, [("user", FACT), ("user", "Earlier."), ("user", "Later.")])


def test_the_next_session_stores_what_was_said_during_an_outage(session, service, model):
    session.url, model.status = model.url.removesuffix("/v1"), 503
    model.intercept = lambda request: Response(
        200, service.call(request.path.removeprefix("/v1/"), **request.body)
    )
    append(session.transcript, line(user(FACT)))
    session.send("Stop")
    eventually(lambda: model.requests)
    model.status = None
    session.context("SessionStart", transcript_path=str(session.folder / "next.jsonl"))
    wait_for(service, session, [("user", FACT)])


@pytest.mark.parametrize("server", ["refusing_url", "hanging_url", None])
def test_the_agent_carries_on_without_stash(server, request, tmp_path):
    session = Session(tmp_path, request.getfixturevalue(server) if server else "")
    append(session.transcript, line(user(FACT)))
    assert list(session.send("SessionStart")) == ["systemMessage"]
    assert session.send("UserPromptSubmit", prompt=FACT) is None
    assert session.send("Stop") is None


@pytest.mark.parametrize(
    ("arguments", "given"),
    [([], ""), ([], "[]"), (["--namespace", "a b"], "{}"), (["--what"], "{}")],
)
def test_a_mistake_is_reported_without_the_status_that_blocks_a_prompt(arguments, given):
    ran = run_cli("hook", *arguments, input=given)
    assert ran.returncode in (0, 1)
    assert not ran.stdout
    assert len(ran.stderr.splitlines()) == 1


def test_importing_a_captured_transcript_adds_only_what_the_hooks_missed(session, service):
    append(session.transcript, line(user(FACT), cwd=str(session.folder)))
    session.send("Stop")
    wait_for(service, session, [("user", FACT)])
    append(session.transcript, line(assistant("Noted."), cwd=str(session.folder)))
    imported = run_cli("import", session.transcript, environment=environment_with(url=service.url))
    assert imported.returncode == 0, imported.stderr
    wait_for(service, session, [("user", FACT), ("assistant", "Noted.")])
