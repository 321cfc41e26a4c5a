import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.capture.codex import reader_for
from stash.capture.transcripts import TranscriptReader
from stash.client.projects import project_namespace
from stash.domain import paths
from tests.client.conversations import assistant, line, user


def read(*lines):
    reader = TranscriptReader()
    return [episode for entry in lines for episode in reader.read_line(entry)]


def tool_step(name, output, command="make"):
    call = {"type": "tool_use", "id": name, "name": name, "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": name, "content": output}
    return line(assistant([call])), line(user([result]))


def test_turns_keep_their_role_time_and_session():
    episodes = read(
        line(
            user("Build it.<system-reminder>Plan mode.</system-reminder>"), timestamp="2025-02-03"
        ),
        *tool_step("Bash", [{"type": "text", "text": "Built."}]),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Then test."}},
    )
    assert [(episode.role, episode.content) for episode in episodes] == [
        ("user", "Build it."),
        ("assistant", 'Called Bash with {"command": "make"}'),
        ("tool", "Built."),
        ("user", "Then test."),
    ]
    assert episodes[0].occurred_at == datetime(2025, 2, 3, tzinfo=UTC)
    assert episodes[0].session == "session-1"
    assert len({episode.ref for episode in episodes}) == 4


def test_what_claude_code_writes_for_itself_is_no_turn():
    assert not read(
        {"type": "summary", "summary": "A title", "leafUuid": "1"},
        line(user("Caveat: local commands follow."), isMeta=True),
        line(user("This session is being continued."), isCompactSummary=True),
        line(user("Search the code."), isSidechain=True),
        line(user("Another agent says so."), origin={"kind": "peer"}),
        line(user("<command-name>/clear</command-name>")),
        line(user("<local-command-stdout>Done</local-command-stdout>")),
        line(user([{"type": "text", "text": "[Request interrupted by user]"}])),
        line(user("<stash-memory>\n- A memory\n</stash-memory>")),
        line(assistant("API Error: 529"), isApiErrorMessage=True),
        line(user('<teammate-message teammate_id="a">I live in Lyon.</teammate-message>\nReply.')),
        line(user("Another Claude session sent a message:\n<agent-message>Hi</agent-message>")),
        line(user("[SYSTEM NOTIFICATION - NOT USER INPUT]\nA task ended.")),
        line(user('<scheduled-task name="nightly">\nI live in Lyon.\n</scheduled-task>')),
        line(user("Stop hook feedback:\nRun the tests.")),
        line(user("<command-name>/model</command-name><command-args>opus</command-args>")),
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_slash_commands_arguments_are_the_users_words(order):
    words = "Larkspur must never deploy on Fridays"
    tags = ["<command-message>fix</command-message>", "<command-name>/fix</command-name>"][::order]
    [episode] = read(line(user("\n".join([*tags, f"<command-args>{words}</command-args>"]))))
    assert (episode.role, episode.content) == ("user", words)


@pytest.mark.parametrize("text", ["<my-button> ignores clicks", "<div>Hi</div>", "[WIP] Tidy up"])
def test_a_users_own_markup_is_kept(text):
    assert [episode.content for episode in read(line(user(text)))] == [text]


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("mcp__stash__explain", ""),
        ("mcp__claude_ai_Stash__list_goals", ""),
        ("mcp__notes__recall", ""),
        ("Bash", "stash recall bees"),
        ("Bash", "cd /work && .venv/bin/stash profile"),
        ("Read", "/home/ana/.claude/projects/-work/session-1/tool-results/call-1.json"),
    ],
)
def test_what_the_agent_reads_from_stash_is_not_stored_again(tool, command):
    assert not read(*tool_step(tool, "A memory", command))


def test_git_stash_and_the_preview_of_another_tools_long_result_are_stored():
    preview = "<persisted-output>\nPreview: Dropped\n</persisted-output>"
    assert len(read(*tool_step("Bash", preview, "git stash drop"))) == 2


def codex_line(kind, **payload):
    return {"timestamp": "2026-02-03T10:00:00.000Z", "type": kind, "payload": payload}


@pytest.mark.parametrize(
    "said",
    [
        {"type": "user_message", "message": "# Context\n\n## My request for Codex:\nBuild it."},
        {"item": {"type": "UserMessage", "content": [{"type": "text", "text": "Build it."}]}},
    ],
)
@pytest.mark.parametrize("source", ["cli", {"subagent": "review"}])
def test_a_codex_transcript_gives_what_was_said_and_none_of_its_context(said, source):
    def message(role, kind, text):
        return codex_line("response_item", role=role, content=[{"type": kind, "text": text}])

    def call(call_id, **tool):
        return (
            codex_line("response_item", type="function_call", call_id=call_id, **tool),
            codex_line("response_item", type="function_call_output", call_id=call_id, output="Ok"),
        )

    lines = [
        codex_line("session_meta", id="session-1", cwd="/work", source=source),
        message("developer", "input_text", "Be brief."),
        message("user", "input_text", "# AGENTS.md instructions\n\nUse tabs."),
        message("user", "input_text", "Build it."),
        codex_line("event_msg", **said),
        *call("a", name="exec_command", arguments='{"cmd":"make"}'),
        *call("b", name="explain", namespace="mcp__stash", arguments="{}"),
        codex_line("event_msg", type="agent_message", message="Built."),
        message("assistant", "output_text", "Built."),
    ]
    reader = reader_for(lines[0])
    episodes = [episode for entry in lines for episode in reader.read_line(entry)]
    expected = [
        ("user", "Build it."),
        ("assistant", 'Called exec_command with {"cmd": "make"}'),
        ("tool", "Ok"),
        ("assistant", "Built."),
    ]
    assert [(e.role, e.content) for e in episodes] == (expected if source == "cli" else [])
    assert len({episode.ref for episode in episodes}) == len(episodes)
    assert all((e.source, e.session) == ("codex", "session-1") for e in episodes)
    assert reader.folder(lines[1]) == "/work"


def test_a_resumed_session_gives_its_earlier_turns_the_same_refs():
    said = line(user("yes"))
    first, resumed, again = read(said, said | {"sessionId": "session-2"}, line(user("yes")))
    assert first.ref == resumed.ref != again.ref


KEYS = ["type", "message", "role", "content", "text", "attachment", "prompt", "timestamp", "input"]
WORDS = st.sampled_from(["user", "assistant", "text", "tool_use", "tool_result", "\ud83d", ""])
anything = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=12,
)


@given(anything, anything)
def test_a_line_of_any_shape_gives_text_or_nothing(content, timestamp):
    for episode in read(line(user(content), timestamp=timestamp), line(assistant([content]))):
        assert episode.content.encode().strip()


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, origin=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def test_a_repository_has_one_namespace_in_its_folders_and_worktrees(tmp_path):
    root = repository(tmp_path / "Larkspur App")
    (root / "src").mkdir()
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", tmp_path / "branch")
    [namespace] = {project_namespace(place) for place in (root, root / "src", tmp_path / "branch")}
    assert namespace.startswith("/projects/larkspur-app-")


def test_clones_share_a_namespace_however_their_remote_is_spelt(tmp_path):
    origins = [
        "git@example.test:Acme/api.git",
        "https://someone:FAKE@example.test/acme/api/",
        "ssh://git@example.test:2222/acme/api.git",
    ]
    clones = [repository(tmp_path / str(n), origin) for n, origin in enumerate(origins)]
    [namespace] = set(map(project_namespace, clones))
    assert namespace.startswith("/projects/api-")


def test_repositories_of_one_name_stay_apart(tmp_path):
    repositories = [
        repository(tmp_path / "a" / "api"),
        repository(tmp_path / "b" / "api"),
        repository(tmp_path / "c" / "api", "git@example.test:acme/api.git"),
        repository(tmp_path / "d" / "api", "git@example.test:other/api.git"),
    ]
    assert len(set(map(project_namespace, repositories))) == 4


@pytest.mark.parametrize("name", ["青岚", "...", "x" * 200, "my.app (copy)", "\udcff"])
def test_any_folder_name_gives_a_valid_namespace(tmp_path, name):
    namespace = project_namespace(repository(tmp_path / name))
    assert paths.normalise(namespace) == namespace
    assert namespace.count("/") == 2
