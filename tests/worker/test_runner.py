"""Leases, the log, fairness and the cost of being idle."""

import asyncio

import pytest

from benchmarks import model_calls
from stash.domain.episodes import NewEpisode
from stash.knowledge import backlog
from stash.knowledge.episodes import store_episodes
from stash.store import namespaces
from stash.store.changes import Actor, changing
from stash_worker import turn, worker
from stash_worker.lease import LeaseLostError, claim
from stash_worker.pipeline import pipeline
from stash_worker.stage import NEW, Plan, Stage
from tests.support.consolidation import contents, drain, remember_all, with_model
from tests.support.postgres import execute
from tests.support.scripted_reasoner import answering, asked


async def test_a_row_that_commits_late_is_not_skipped(stash):
    runtime, text = stash.runtime, "Tessaly owns billing."
    async with runtime.database.connect() as connection:
        root = await namespaces.ensure(connection, "/")
    prepared = await runtime.index.prepare([text])
    async with changing(runtime.database, root, Actor("test", "remember"), lock=False) as slow:
        [early] = await store_episodes(slow, runtime.index, [NewEpisode(text)], prepared)
        assert await stash.remember("Corwyn lives in Ashby.") > early
        assert (await drain(stash))["episodes_read"] == 1
    assert (await drain(stash))["episodes_read"] == 1
    assert await contents(stash) == ["Corwyn lives in Ashby.", text]


async def test_a_worker_that_lost_its_lease_commits_nothing(stash, database_url):
    episode = await stash.remember("Tessaly owns billing.")
    await backlog.want(stash.runtime, ["/"], asked=True)
    first = await claim(stash.runtime.database, ["/"])
    assert await claim(stash.runtime.database, ["/"]) is None
    execute(database_url, "UPDATE stash.leases SET held_until = '-infinity'")
    assert await claim(stash.runtime.database, ["/"])
    with pytest.raises(LeaseLostError):
        async with first.changing("facts") as change:
            await change.set_status([episode], "superseded")
    assert (await stash.call("list_episodes"))[0]["status"] == "current"


async def test_a_stage_that_crashes_on_one_record_parks_it_and_keeps_no_half_effect(
    stash, database_url, monkeypatch, caplog
):
    async def think(batch):
        async def write(change):
            await change.note(batch.ids, "touched")
            if secret in batch.ids:
                raise ValueError(batch.records[0].content)
            return {}

        return Plan(write)

    faulty = Stage("faulty", {"episode"}, NEW, think)
    monkeypatch.setattr(worker, "pipeline", lambda reasoner: [faulty, *pipeline(reasoner)])
    *others, secret = await remember_all(stash, ["one", "two", "three", "ZEPHYR-PLUM"])
    summary = await drain(stash)
    assert (summary["episodes_read"], summary["parked"]) == (4, 1)
    assert "ValueError" in summary["errors"][0]
    assert "ZEPHYR" not in summary["errors"][0]
    touched = execute(database_url, "SELECT record_id FROM stash.history WHERE change = 'touched'")
    assert sorted(touched) == [(each,) for each in others]


async def test_a_huge_namespace_does_not_starve_the_others(database_url, model, monkeypatch):
    monkeypatch.setattr(turn, "TURN_SECONDS", 0)
    monkeypatch.setattr(worker, "_LANES", 1)
    model.chat = answering()
    async with with_model(database_url, model, consolidation_batch_size=2) as stash:
        await remember_all(stash, [f"Huge note {n}" for n in range(20)], "/huge")
        await stash.remember("Small note", namespace="/small")
        await drain(stash)
    order = ["Small" in request.text for request in asked(model, "facts")]
    assert (order.index(True), len(order)) == (1, 11)


async def test_a_worker_keeps_to_its_namespaces(stash):
    for namespace in ("/app_1", "/app_1/sub", "/appx1", "/app_10"):
        await stash.remember("Tessaly owns billing.", namespace=namespace)
    await backlog.want(stash.runtime, ["/"], asked=False)
    await drain(stash, "/app_1")
    assert {each["namespace"] for each in await stash.call("query_facts")} == {
        "/app_1",
        "/app_1/sub",
    }


async def test_idle_namespaces_are_never_visited(stash, database_url):
    await stash.remember("Tessaly owns billing.", session="s")
    await drain(stash)
    execute(
        database_url, "INSERT INTO stash.namespaces (slug) SELECT '/n' || generate_series(1, 3000)"
    )
    before = execute(database_url, "SELECT namespace_id, token FROM stash.leases")
    await drain(stash)
    assert execute(database_url, "SELECT namespace_id, token FROM stash.leases") == before
    for table in ("arrivals", "log", "retries", "open_sessions"):
        assert execute(database_url, f"SELECT * FROM stash.{table}") == []


async def test_consolidate_returns_at_its_time_limit_and_says_so(reasoned, model, monkeypatch):
    monkeypatch.setattr("stash.operations.consolidation.PATIENCE_SECONDS", 0.2)
    model.awake.clear()
    await reasoned.remember("Tessaly owns billing")
    running = asyncio.create_task(drain(reasoned))
    async with worker.open_worker(reasoned.runtime, ["/"]) as present:
        await present._announce()
    reply = await reasoned.reply("consolidate")
    model.awake.set()
    await running
    assert reply.result[0]["pending"] == 1
    assert "slow or hung" in reply.result[0]["errors"][0]
    assert "still running" in reply.notices[0]


async def test_stats_show_a_tenant_only_its_own_work(reasoned):
    ash, birch = reasoned.as_tenant("/ash"), reasoned.as_tenant("/birch")
    await birch.remember("hello")
    await drain(reasoned)
    before = await birch.call("stats")
    await ash.remember("Atlas uses Redis")
    await drain(reasoned)
    assert await birch.call("stats") == before
    stats = await ash.call("stats")
    assert (stats["counts"]["fact"], stats["by_status"]["episode"]) == (1, {"current": 1})
    assert (stats["llm_calls"], stats["prompt_tokens"], stats["completion_tokens"]) == (2, 200, 40)


async def test_a_hundred_short_episodes_take_at_most_twenty_five_calls(reasoned, model):
    for operation, arguments in model_calls.INTENTIONS.items():
        await reasoned.call(operation, **arguments)
    await reasoned.call("remember_many", items=model_calls.episodes(session_length=10))
    summary = await drain(reasoned)
    assert (summary["facts_created"], summary["summaries_written"]) == (100, 10)
    assert summary["llm_calls"] == len(model.chats) <= 25
