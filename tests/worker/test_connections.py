"""Causal links, patterns and the hypotheses proposed from them."""

import asyncio

from tests.support.consolidation import contents, drain, remember_all
from tests.support.in_process import open_stash
from tests.support.scripted_reasoner import answering, fact

SERVICES = [f"The {name} service uses Redis." for name in ("billing", "search", "mail")]


async def links(stash):
    return [(link["cause"], link["effect"]) for link in await stash.call("list_causal_links")]


async def test_a_stated_cause_links_two_facts_and_goes_with_its_episode(stash):
    await stash.remember("The Orrin disk filled up.")
    stated = await stash.remember("The Orrin backup failed because the Orrin disk filled up.")
    assert (await drain(stash))["causal_links_found"] == 1
    assert await links(stash) == [("The Orrin disk filled up.", "The Orrin backup failed.")]
    await stash.call("forget", id=stated)
    assert await links(stash) == []


async def test_a_cause_that_is_only_named_is_found_in_an_earlier_batch(stash):
    await stash.remember("The Redis cluster crashed.")
    await drain(stash)
    await stash.remember("Checkout failed because of the Redis cluster crash.")
    await drain(stash)
    assert await links(stash) == [("The Redis cluster crashed.", "Checkout failed.")]


async def test_a_model_names_a_cause_within_an_episode(reasoned, model):
    cause, effect = "The Orrin disk filled up", "the Orrin backup failed"
    model.chat = answering(
        facts=lambda data: {
            "facts": [
                fact(data["episodes"][0], "Orrin backup", "status", "failed")
                | {"content": effect, "caused_by": f"{cause}."},
                fact(data["episodes"][0], "Orrin disk", "status", "filled up", content=cause),
            ]
        }
    )
    await reasoned.remember(f"{cause}, so {effect}")
    await drain(reasoned)
    assert await links(reasoned) == [(cause, effect)]


async def test_a_model_links_across_batches_but_only_facts_that_it_was_shown(reasoned, model):
    await reasoned.remember("Checkout uses the Redis cluster")
    await drain(reasoned)
    pairs = [(2, 1), (1, 1), (99, 1)]
    model.chat = answering(
        connections=lambda data: {
            "causes": [{"cause": a, "effect": b, "confidence": 1} for a, b in pairs]
        }
    )
    await reasoned.remember("Checkout uses a Redis client")
    await drain(reasoned)
    assert await links(reasoned) == [
        ("Checkout uses the Redis cluster", "Checkout uses a Redis client")
    ]
    assert (await reasoned.call("list_causal_links"))[0]["confidence"] == 0.7


async def test_a_shared_trait_becomes_one_pattern_with_a_hypothesis(stash):
    await remember_all(stash, SERVICES[:2])
    assert (await drain(stash))["patterns_found"] == 0
    await stash.remember(SERVICES[2])
    assert (await drain(stash))["patterns_found"] == 1
    [pattern] = await stash.call("query_patterns")
    assert pattern["content"] == (
        "Each of the billing service, the search service and the mail service uses Redis."
    )
    [hypothesis] = await stash.call("list_hypotheses")
    assert (hypothesis["content"], hypothesis["status"]) == (
        "Every service uses Redis.",
        "proposed",
    )
    assert hypothesis["source_fact_ids"] == pattern["source_fact_ids"]
    assert "pattern" in [hit["type"] for hit in await stash.call("recall", query="who uses Redis")]

    await stash.remember("The export service uses Redis.")
    summary = await drain(stash)
    assert summary["patterns_found"] == summary["hypotheses_proposed"] == 0
    [grown] = await stash.call("query_patterns")
    assert (grown["id"], len(grown["source_fact_ids"])) == (pattern["id"], 4)


async def test_a_pattern_follows_its_facts(stash):
    ids = await remember_all(stash, [*SERVICES, "The export service uses Redis."])
    await drain(stash)
    await stash.call("forget", id=ids[0])
    await drain(stash)
    [rebuilt] = await contents(stash, "query_patterns")
    assert "billing" not in rebuilt

    await stash.call("restore", id=ids[0])
    await drain(stash)
    [restored] = await contents(stash, "query_patterns")
    assert "billing" in restored

    await remember_all(stash, [text.replace("uses", "no longer uses") for text in SERVICES[:2]])
    await drain(stash)
    assert await stash.call("query_patterns") == []


async def test_a_forgotten_pattern_is_not_found_again(stash):
    await remember_all(stash, SERVICES)
    await drain(stash)
    await stash.call("forget", id=(await stash.call("query_patterns"))[0]["id"])
    await stash.remember("The export service uses Redis.")
    await stash.call("reconsolidate")
    await drain(stash)
    assert await stash.call("query_patterns") == []


async def test_trouble_on_three_days_is_a_pattern(stash):
    troubles = ["timed out on the lint step", "crashed in the linker", "failed with exit code 137"]
    for day, trouble in enumerate(troubles, 1):
        await stash.remember(f"The Orrin build {trouble}.", occurred_at=f"2024-05-0{day}")
    await drain(stash)
    [pattern] = await contents(stash, "query_patterns")
    assert pattern.startswith("Trouble with the Orrin build keeps recurring, on 2024-05-01, ")


async def test_a_models_pattern_must_rest_on_two_facts_and_invent_nothing(reasoned, model):
    proposed = [
        {"content": "Every service by Odalys uses Redis", "fact_ids": [1, 2]},
        {"content": "Several services use Redis", "fact_ids": [1, 1, 99]},
        {"content": SERVICES[0], "fact_ids": [1, 2]},
        {"content": "The services rely on Redis", "fact_ids": [1, 2, 3]}
        | {"hypothesis": "One Redis outage stops every service", "verification_plan": "Stop it"},
    ]
    model.chat = answering(connections=lambda data: {"causes": [], "patterns": proposed})
    await remember_all(reasoned, SERVICES)
    await drain(reasoned)
    assert await contents(reasoned, "query_patterns") == ["The services rely on Redis"]
    assert await contents(reasoned, "list_hypotheses") == ["One Redis outage stops every service"]


async def test_an_inference_expires_while_what_was_stated_only_fades(database_url):
    async with open_stash(database_url) as stash:
        await remember_all(stash, SERVICES)
        await drain(stash)
    async with open_stash(database_url, consolidation_window="1ms") as stash:
        await asyncio.sleep(0.1)
        summary = await drain(stash)
        assert (summary["facts_decayed"], summary["facts_expired"]) == (3, 0)
        assert await stash.call("query_patterns") == await stash.call("list_hypotheses") == []
        assert await contents(stash) == sorted(SERVICES)
