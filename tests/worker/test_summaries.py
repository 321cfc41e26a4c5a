"""Summaries of finished sessions, and of runs of steps."""

from stash.knowledge import backlog
from stash_worker.worker import open_worker
from tests.support.consolidation import drain, remember_all
from tests.support.postgres import execute
from tests.support.scripted_reasoner import answering, asked

TALK = [
    "Hi there!",
    "The Larkspur launch moves to June because the audit is late.",
    "Can you tell the auditors?",
    "Tessaly takes over the audit checklist for Larkspur.",
    "The vault phrase is ZEPHYR-PLUM, for the record.",
]
RUN = [
    ("user", "Please upgrade the parser"),
    ("assistant", "Bumped lark to 1.2 in pyproject.toml"),
    ("tool", "2 failed, 118 passed"),
    ("assistant", "Fixed the two grammar rules"),
    ("tool", "120 passed"),
]


def summaries(database_url):
    return execute(database_url, "SELECT id, content FROM stash.live WHERE kind = 'summary'")


async def scheduled_run(stash):
    await backlog.want(stash.runtime, ["/"], asked=False)
    async with open_worker(stash.runtime, ["/"]) as worker:
        await worker.drain()


async def test_the_schedule_summarises_a_session_only_once_it_is_quiet(stash, database_url):
    await remember_all(stash, TALK, session="now")
    await remember_all(stash, TALK, session="then", occurred_at="2024-05-01T10:00")
    await scheduled_run(stash)
    [(_, content)] = summaries(database_url)
    assert content.splitlines() == ["Summary of session then (2024-05-01):", TALK[1], *TALK[3:]]
    assert (await drain(stash))["summaries_written"] == 1


async def test_a_summary_cites_its_episodes_and_is_recalled(stash):
    ids = await remember_all(stash, TALK, session="kickoff")
    await drain(stash)
    hits = await stash.call("recall", query="summary of the kickoff session")
    summary = next(hit for hit in hits if hit["type"] == "summary")
    explained = await stash.call("explain", id=summary["id"])
    assert sorted(source["id"] for source in explained["sources"]) == ids


async def test_a_summary_follows_its_session(stash, database_url):
    ids = await remember_all(stash, TALK, session="kickoff")
    await drain(stash)
    [(first_id, _)] = summaries(database_url)
    await stash.remember("Brannoch signs off the Larkspur audit on Friday.", session="kickoff")
    await drain(stash)
    [(same_id, content)] = summaries(database_url)
    assert same_id == first_id
    assert "Brannoch" in content

    await stash.call("forget", id=ids[-1])
    assert summaries(database_url) == []
    await drain(stash)
    [(_, content)] = summaries(database_url)
    assert "ZEPHYR" not in content

    await stash.call("restore", id=ids[-1])
    await drain(stash)
    [(_, content)] = summaries(database_url)
    assert "ZEPHYR" in content

    await stash.call("purge", id=ids[-1])
    await drain(stash)
    [(_, content)] = summaries(database_url)
    assert "ZEPHYR" not in content


async def test_a_forgotten_fact_leaves_the_summary(stash, database_url):
    await remember_all(
        stash, [TALK[1], "Tessaly owns billing. The vault phrase is ZEPHYR-PLUM."], session="s"
    )
    await drain(stash)
    [secret] = [each for each in await stash.call("query_facts") if "ZEPHYR" in each["content"]]
    await stash.call("forget", id=secret["id"])
    await drain(stash)
    [(_, content)] = summaries(database_url)
    assert "ZEPHYR" not in content


async def test_a_run_of_steps_gets_what_was_done_in_order_and_the_outcome(stash, database_url):
    items = [{"content": text, "role": role, "session": "upgrade"} for role, text in RUN]
    await stash.call("remember_many", items=items)
    await drain(stash)
    [(_, content)] = summaries(database_url)
    assert content.splitlines()[1:] == [
        "Task: Please upgrade the parser",
        "1. Bumped lark to 1.2 in pyproject.toml",
        "2. 2 failed, 118 passed",
        "3. Fixed the two grammar rules",
        "Outcome: 120 passed",
    ]


async def test_a_long_session_is_summarised_in_parts_and_only_the_last_is_redone(reasoned, model):
    await remember_all(reasoned, [f"Note {n}" for n in range(205)], session="long", role="tool")
    assert (await drain(reasoned))["summaries_written"] == 2
    model.requests.clear()
    await reasoned.remember("Note 205", session="long", role="tool")
    await drain(reasoned)
    [request] = asked(model, "summaries")
    assert [len(session["turns"]) for session in request.data["sessions"]] == [6]


async def test_a_models_summary_is_kept_unless_it_invents(reasoned, model, database_url):
    written = [
        "The Larkspur launch moves to June.",
        "The Larkspur launch moves to March, says Odalys.",
    ]
    model.chat = answering(
        summaries=lambda data: {
            "summaries": [{"session": n, "summary": text} for n, text in enumerate(written, 1)]
        }
    )
    for session in ("faithful", "invented"):
        await remember_all(reasoned, TALK, session=session)
    await drain(reasoned)
    faithful, invented = (content for _, content in sorted(summaries(database_url)))
    assert faithful.splitlines()[1:] == written[:1]
    assert invented.splitlines()[1:] == [TALK[1], *TALK[3:]]
