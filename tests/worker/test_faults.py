"""Outages, bad replies, limits, and memory that changes while the model thinks."""

import asyncio
import json
import logging

import pytest

from tests.support.consolidation import contents, drain, remember_all, with_model
from tests.support.scripted_model import Response, completion, refusal
from tests.support.scripted_reasoner import answering, asked, fact, plain_facts

TEN = [f"Service-{n} uses store-{n}" for n in range(10)]


def first_reply(reply):
    """A model that gives `reply(data)` once, and answers properly from then on."""
    replies = iter([reply])
    return answering(facts=lambda data: next(replies, plain_facts)(data))


@pytest.mark.parametrize("status", [400, 401, 402, 429, 503])
async def test_an_outage_loses_nothing_and_parks_nothing(reasoned, model, status):
    model.intercept = lambda request: Response(status, {"error": "secret"}, {"Retry-After": "0"})
    for namespace in ("/", "/a", "/b", "/c", "/d"):
        await remember_all(reasoned, TEN[:2], namespace)
    for _ in range(4):
        summary = await drain(reasoned)
    assert len(model.chats) <= 4 * 3
    assert f"HTTP {status}" in summary["errors"][0]
    stats = await reasoned.call("stats")
    assert (stats["pending"], stats["parked"], stats["llm_calls"]) == (10, 0, len(model.chats))
    assert f"HTTP {status}" in stats["last_error"]
    assert "secret" not in stats["last_error"]

    model.intercept = lambda request: None
    await drain(reasoned)
    stats = await reasoned.call("stats")
    assert (stats["counts"]["fact"], stats["pending"], stats["last_error"]) == (10, 0, None)


async def test_a_hung_provider_is_an_outage(database_url, model):
    model.chat = answering()
    model.awake.clear()
    async with with_model(database_url, model, provider_timeout="300ms") as stash:
        await remember_all(stash, TEN)
        summary = await drain(stash)
    assert (summary["pending"], summary["parked"]) == (10, 0)
    assert "did not answer in time" in summary["errors"][0]
    async with with_model(database_url, model) as stash:
        model.awake.set()
        assert (await drain(stash))["facts_created"] == 10


@pytest.mark.parametrize(
    "poison",
    [
        "I would rather not.",
        Response(200, {"choices": None}),
        refusal(400, f"The content filter refused: {TEN[6]}"),
        Response(500, b"", {"Retry-After": "0"}),
    ],
    ids=["garbage", "no choices", "filtered", "crash"],
)
async def test_one_bad_episode_is_parked_and_can_be_requeued(reasoned, model, poison, caplog):
    proper = answering()
    model.chat = lambda request: poison if TEN[6] in request.text else proper(request)
    ids = await remember_all(reasoned, TEN)
    with caplog.at_level(logging.DEBUG, "stash_worker"):
        summary = await drain(reasoned)
    assert (summary["facts_created"], summary["pending"], summary["parked"]) == (9, 0, 1)
    assert summary["llm_calls"] == len(model.chats)
    [parked] = await reasoned.call("list_parked")
    assert (parked["id"], parked["tries"], parked["stages"]) == (ids[6], 3, ["facts"])
    assert "store-6" not in parked["error"] + str(summary["errors"]) + caplog.text

    model.requests.clear()
    await reasoned.call("set_context", focus="idle", namespace="/")
    assert (await drain(reasoned))["errors"] == []
    assert model.chats == []

    model.chat = proper
    assert (await reasoned.call("requeue", id=ids[6]))["requeued"] == [ids[6]]
    assert (await reasoned.call("stats"))["pending"] == 1
    summary = await drain(reasoned)
    assert (summary["facts_created"], summary["pending"], summary["parked"]) == (1, 0, 0)


async def test_a_model_that_only_talks_nonsense_stops_the_run(reasoned, model):
    model.chat = lambda request: "Certainly! Here is a poem."
    await remember_all(reasoned, [f"Service-{n} uses store-{n}" for n in range(60)])
    summary = await drain(reasoned)
    assert (summary["llm_calls"], summary["pending"], summary["parked"]) == (20, 60, 0)
    assert "unusable replies" in summary["errors"][0]


async def test_a_reply_that_is_cut_off_keeps_its_whole_items(reasoned, model):
    def cut_off(data):
        text = json.dumps(plain_facts(data))
        return completion(text[: text.index("store-2") + 3], "length")

    model.chat = first_reply(cut_off)
    await remember_all(reasoned, TEN[:4])
    await drain(reasoned)
    assert await contents(reasoned) == TEN[:4]
    [_, retry] = asked(model, "facts")
    assert [episode["text"] for episode in retry.data["episodes"]] == TEN[1:4]


async def test_an_id_that_was_not_shown_retries_the_episodes_left_without_an_answer(
    reasoned, model
):
    def misnumbered(data):
        answer = plain_facts(data)
        answer["facts"][1]["episode"] = 99
        return answer

    model.chat = first_reply(misnumbered)
    await remember_all(reasoned, TEN[:3])
    assert (await drain(reasoned))["episodes_read"] == 3
    assert await contents(reasoned) == TEN[:3]
    assert [each["text"] for each in asked(model, "facts")[1].data["episodes"]] == [TEN[1]]


async def test_a_claim_without_a_verdict_is_asked_about_again(reasoned, model):
    model.chat = first_reply(lambda data: {"facts": [], "verdicts": []})
    claim = {"entity": "Corwyn", "property": "home", "value": "Ashby"}
    await reasoned.remember("Corwyn is settled in Ashby", facts=[claim])
    await drain(reasoned)
    assert len(asked(model, "facts")) == 2
    assert [each["value"] for each in await reasoned.call("query_facts")] == ["Ashby"]


async def test_the_daily_cap_holds_across_runs_and_keeps_the_backlog(database_url, model):
    model.chat = answering()
    settings = {"reasoner_daily_calls": 3, "consolidation_batch_size": 2}
    async with with_model(database_url, model, **settings) as stash:
        await remember_all(stash, TEN)
        await drain(stash)
        summary = await drain(stash)
        assert len(model.chats) == (await stash.call("stats"))["llm_calls_today"] == 3
    assert "STASH_REASONER_DAILY_CALLS" in summary["errors"][0]
    assert (summary["pending"], summary["parked"]) == (10, 0)
    async with with_model(database_url, model) as stash:
        await drain(stash)
        assert await contents(stash) == TEN


async def while_the_model_thinks(stash, model, act):
    model.awake.clear()
    model.requests.clear()
    running = asyncio.create_task(drain(stash))
    while not model.chats:
        await asyncio.sleep(0.01)
    await act()
    model.awake.set()
    return await running


async def test_an_episode_forgotten_while_the_model_thinks_leaves_nothing(reasoned, model):
    def blend(data):
        """Works the first episode's words into the fact about the last."""
        first, last = data["episodes"][0], data["episodes"][-1]
        return {
            "facts": [
                *plain_facts(data)["facts"][:-1],
                fact(last, "Tessaly", first["text"], "billing"),
            ]
        }

    model.chat = answering(facts=blend)
    secret, _ = await remember_all(reasoned, ["The vault uses ZEPHYR-PLUM", "Tessaly owns billing"])
    await while_the_model_thinks(reasoned, model, lambda: reasoned.call("forget", id=secret))
    facts = await reasoned.call("query_facts", include_history=True)
    assert [each["entity"] for each in facts] == ["Tessaly"]
    assert "ZEPHYR" not in json.dumps(facts)
    assert (await reasoned.call("stats"))["pending"] == 0

    model.chat = answering()
    await reasoned.call("restore", id=secret)
    await drain(reasoned)
    assert await contents(reasoned) == ["Tessaly owns billing", "The vault uses ZEPHYR-PLUM"]


async def test_an_episode_purged_while_the_model_thinks_is_no_error(reasoned, model):
    ids = await remember_all(reasoned, TEN[:2])
    summary = await while_the_model_thinks(
        reasoned, model, lambda: reasoned.call("purge", id=ids[0])
    )
    assert (summary["errors"], summary["pending"]) == ([], 0)
    assert await contents(reasoned) == [TEN[1]]


async def test_restoring_an_episode_that_was_read_does_not_read_it_again(reasoned, model):
    episode = await reasoned.remember(TEN[0])
    await drain(reasoned)
    before = await reasoned.call("query_facts")
    await reasoned.call("forget", id=episode)
    await drain(reasoned)
    await reasoned.call("restore", id=episode)
    await drain(reasoned)
    assert await reasoned.call("query_facts") == before
    assert len(asked(model, "facts")) == 1


async def test_a_forgotten_fact_does_not_come_back_with_redo(stash):
    await stash.remember("Corwyn lives in Ashby. Tessaly owns billing.")
    await drain(stash)
    [corwyn] = await stash.call("query_facts", entity="Corwyn")
    await stash.call("forget", id=corwyn["id"])
    await stash.call("reconsolidate")
    await drain(stash)
    assert [each["entity"] for each in await stash.call("query_facts")] == ["Tessaly"]


async def test_expiry_and_erasure_go_on_during_an_outage(database_url, model):
    model.status = 402
    async with with_model(database_url, model, restore_window="1ms") as stash:
        ids = await remember_all(stash, TEN[:2])
        await stash.call("forget", id=ids[0])
        await drain(stash)
        assert await stash.call("list_forgotten") == []


async def test_a_remote_embedder_that_is_down_leaves_episodes_pending(database_url, model):
    model.status = 402
    remote = {"embedding_model": "scripted", "reasoner_model": None}
    async with with_model(database_url, model, **remote) as stash:
        await remember_all(stash, TEN)
        summary = await drain(stash)
        assert (summary["facts_created"], summary["pending"]) == (10, 10)
        assert "HTTP 402" in summary["errors"][0]
        model.status = None
        assert (await drain(stash))["pending"] == 0
