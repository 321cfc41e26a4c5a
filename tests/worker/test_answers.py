"""Realistic batches, with replies that a language model wrote from the rendered prompts."""

import json
from pathlib import Path

from tests.support.consolidation import contents, drain
from tests.support.postgres import execute
from tests.support.scripted_reasoner import answering, task_of


async def replay(stash, model, name):
    recorded = json.loads((Path(__file__).parent / "answers" / f"{name}.json").read_text("utf-8"))
    for operation, arguments in recorded["calls"]:
        await stash.call(operation, **arguments)
    await drain(stash)
    replies, plain = recorded["replies"], answering()
    model.chat = lambda request: replies.pop(task_of(request), None) or plain(request)
    await stash.call("remember_many", items=recorded["episodes"])
    summary = await drain(stash)
    assert (replies, summary["errors"], summary["pending"]) == ({}, [], 0)
    return summary


async def test_a_week_of_project_notes(reasoned, model):
    summary = await replay(reasoned, model, "project")
    facts = await reasoned.call("query_facts", include_history=True)
    assert [fact["value"] for fact in facts if fact["status"] != "current"] == ["kestrel"]
    assert summary["facts_created"] == 13
    assert [claim["value"] for claim in await reasoned.call("list_claims")] == ["Finance"]

    root = next(fact for fact in facts if fact["content"].startswith("Nobody ran the migrations"))
    chain = await reasoned.call("trace_causal_chain", fact_id=root["id"])
    assert chain[-1]["effect"] == "The orders page returned 500s for an hour on 2025-03-05."
    assert summary["goals_suggested_complete"] == summary["failure_repeats_detected"] == 1
    assert len(await contents(reasoned, "query_patterns")) == 1
    statuses = [hypothesis["status"] for hypothesis in await reasoned.call("list_hypotheses")]
    assert statuses == ["proposed", "confirmed"]


async def test_a_conversation_and_a_run_of_steps(reasoned, model, database_url):
    summary = await replay(reasoned, model, "sessions")
    assert (summary["facts_created"], summary["causal_links_found"]) == (4, 1)
    [(talk,), (run,)] = execute(
        database_url, "SELECT content FROM stash.live WHERE kind = 'summary' ORDER BY id"
    )
    assert talk.endswith("Corwyn invited them to visit.")
    assert run.startswith("Steps taken in session upgrade (2025-06-15):\nTask: Upgrade lark")
    assert run.endswith("Outcome: All 120 tests passed.")
