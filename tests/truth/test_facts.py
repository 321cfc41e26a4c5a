import json
import random
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from tests.support.beliefs import execute, fact_with, history, learn, let_time_pass, statuses
from tests.support.consolidation import drain

YEARS = timedelta(days=3 * 365)


async def test_a_repeat_in_other_words_adds_evidence(stash):
    first = await learn(stash, ("2024-01-01", "Tessaly owns billing"))
    [once] = await history(stash)
    second = await learn(stash, ("2024-01-02", "The billing owner is Tessaly"))
    [twice] = await history(stash)
    assert (twice["id"], twice["episode_ids"]) == (once["id"], first + second)
    assert twice["confidence"] > once["confidence"]


async def test_repeats_on_one_occasion_and_captured_text_count_for_nothing(stash):
    text = "Larkspur uses port 7311"
    await stash.remember(text, session="a", occurred_at="2024-01-01")
    await drain(stash)
    [before] = await history(stash)
    await stash.remember(text, session="a", occurred_at="2024-01-05")
    await stash.remember(text, role="assistant")
    await stash.remember("Larkspur now uses port 9000", role="tool")
    await drain(stash)
    [after] = await history(stash)
    assert (after["confidence"], after["status"]) == (before["confidence"], "current")


async def test_what_stash_returned_does_not_reinforce_itself(stash):
    await learn(stash, "Larkspur uses port 7311")
    before = await history(stash)
    for turn in range(3):
        await stash.remember((await stash.call("briefing"))["text"], session=f"b{turn}")
        hits = await stash.call("recall", query="Larkspur port")
        await stash.remember(json.dumps(hits, indent=turn or None), session=f"r{turn}")
        await drain(stash)
    assert await history(stash) == before


async def test_near_twins_are_disputed_and_never_merged(stash):
    await learn(
        stash,
        "The Vantry quota is 40 GB",
        "The Vantry quota is 400 GB",
        "Vantry allows guest logins",
        "Vantry does not allow guest logins",
        "node-17 is in rack A",
        "node-18 is in rack B",
    )
    assert [f["status"] for f in await history(stash)] == ["disputed"] * 4 + ["current"] * 2
    questions = [c["question"] for c in await stash.call("list_contradictions")]
    assert len(questions) == 2
    assert any("40 GB" in question and "400 GB" in question for question in questions)


async def test_only_a_one_valued_property_is_superseded_and_not_by_a_plan(stash):
    await learn(
        stash,
        "Corwyn speaks Welsh",
        "Corwyn speaks Tamil",
        "Corwyn lives in Ashby",
        "Corwyn moved to Dunmere",
        "Corwyn might move to Eskdale",
        "Did Corwyn move to Eskdale?",
        "Corwyn did not move to Eskdale",
    )
    found = await statuses(stash, "Welsh", "Tamil", "Ashby", "Dunmere")
    assert found == ["current", "current", "superseded", "current"]
    assert await stash.call("list_contradictions") == []
    [change] = await stash.call("list_contradictions", include_resolved=True)
    assert (change["old_value"], change["new_value"], change["resolved"]) == (
        "Ashby",
        "Dunmere",
        True,
    )
    ends = {r["to_entity"] for r in await stash.call("query_relationships", entity="corwyn")}
    assert "Dunmere" in ends
    assert "Ashby" not in ends


@pytest.mark.parametrize("step", [1, -1])
async def test_the_past_can_be_read_whichever_came_first(stash, step):
    story = [
        ("2024-01-10", "The Orrin database runs on kestrel"),
        ("2024-06-10", "We migrated the Orrin database to merlin"),
    ]
    for item in story[::step]:
        await learn(stash, item)
    assert "merlin" in (await stash.call("recall", query="What does Orrin run on?"))[0]["content"]
    for as_of, values in [("2023-12-01", []), ("2024-03-01", ["kestrel"]), (None, ["merlin"])]:
        for entity in None, "the ORRIN database", "Orrin":
            facts = await stash.call("query_facts", as_of=as_of, entity=entity)
            assert [fact["value"] for fact in facts] == values


async def test_there_and_back_again_is_three_intervals_in_any_order(stash):
    story = [
        ("2022-01-01", "Corwyn lives in Ashby"),
        ("2023-01-01", "Corwyn moved to Dunmere"),
        ("2024-01-01", "Corwyn moved back to Ashby"),
    ]
    for step in range(3):
        for number, order in enumerate(permutations(story)):
            when, text = order[step]
            await stash.remember(text, occurred_at=when, namespace=f"/n{number}")
        await drain(stash)
    for number in range(6):
        facts = await history(stash, namespaces=f"/n{number}")
        assert [(f["value"], f["status"], (f["valid_until"] or "")[:4]) for f in facts] == [
            ("Ashby", "superseded", "2023"),
            ("Dunmere", "superseded", "2024"),
            ("Ashby", "current", ""),
        ]


async def beliefs(stash, path):
    """All that is derived in a namespace, without ids."""
    kept = ("content", "status", "confidence", "valid_from", "valid_until")
    facts = await history(stash, namespaces=path)
    pairs = await stash.call("list_contradictions", namespaces=path, include_resolved=True)
    return (
        sorted(str([*map(fact.get, kept), len(fact["episode_ids"])]) for fact in facts),
        sorted((p["old_valid_from"], p["new_valid_from"], p["resolved"]) for p in pairs),
        sorted(r["to_entity"] for r in await stash.call("query_relationships", namespaces=path)),
    )


def random_story(chance, length=12):
    forms = ["Corwyn lives in {}", "Corwyn lives in {}", "Corwyn moved to {}", "Corwyn likes {}"]
    return [
        {
            "content": chance.choice(forms).format(chance.choice(["Ashby", "Dunmere", "Eskdale"])),
            "occurred_at": f"2024-01-{day + 1:02}",
        }
        for day in range(length)
    ]


SEEDS = range(5)
GUESSED = ("possibly_outdated", "current")


async def test_order_and_batching_change_nothing(stash):
    waiting = {}
    for seed in SEEDS:
        chance = random.Random(seed)
        story = random_story(chance)
        await stash.call("remember_many", items=story, namespace=f"/whole{seed}")
        waiting[seed] = chance.sample(story, len(story))
    for part in slice(0, 4), slice(4, 5), slice(5, 8), slice(8, 9), slice(9, 11), slice(11, 12):
        for seed, story in waiting.items():
            await stash.call("remember_many", items=story[part], namespace=f"/parts{seed}")
        await drain(stash)
    for seed in SEEDS:
        assert await beliefs(stash, f"/parts{seed}") == await beliefs(stash, f"/whole{seed}"), seed


async def test_forgetting_is_as_if_it_was_never_said_and_restoring_undoes_it(stash):
    gone = {}
    for seed in SEEDS:
        chance = random.Random(seed)
        story = random_story(chance)
        ids = (await stash.call("remember_many", items=story, namespace=f"/all{seed}"))["ids"]
        places = chance.sample(range(len(story)), 3)
        gone[seed] = [ids[place] for place in places]
        rest = [item for place, item in enumerate(story) if place not in places]
        await stash.call("remember_many", items=rest, namespace=f"/rest{seed}")
    await drain(stash)
    for seed in SEEDS:
        before = await beliefs(stash, f"/all{seed}")
        for episode_id in gone[seed]:
            await stash.call("forget", id=episode_id)
        # The judge's guesses go with what is forgotten, but it is not asked for new ones.
        left, never = [str(await beliefs(stash, f"/{name}{seed}")) for name in ("all", "rest")]
        assert left.replace(*GUESSED) == never.replace(*GUESSED), seed
        for episode_id in gone[seed]:
            await stash.call("restore", id=episode_id)
        assert await beliefs(stash, f"/all{seed}") == before, seed


async def test_a_fact_is_worded_by_the_sources_that_it_has_left(stash):
    first, _ = await learn(
        stash,
        ("2024-01-01", "Tessaly owns billing"),
        ("2024-01-02", "The billing owner is Tessaly"),
    )
    [both] = await history(stash)
    await stash.call("forget", id=first)
    [one] = await history(stash)
    assert (one["id"], one["confidence"] < both["confidence"]) == (both["id"], True)
    assert one["content"].startswith("The billing owner")


async def test_a_forgotten_fact_returns_only_with_a_new_episode(stash):
    await learn(stash, "Corwyn lives in Ashby", "Corwyn moved to Dunmere. Odalys keeps bees.")
    await stash.call("forget", id=(await fact_with(stash, "Dunmere"))["id"])
    await drain(stash, redo=True)
    assert {f["value"]: f["status"] for f in await history(stash)} == {
        "Ashby": "current",
        "bees": "current",
    }
    await learn(stash, "Corwyn moved to Dunmere.")
    assert await statuses(stash, "Ashby", "Dunmere") == ["superseded", "current"]


async def test_a_fact_and_what_rests_on_it_last_as_long_as_its_last_source(stash):
    soon = datetime.now(UTC) + timedelta(days=1)
    await stash.remember("Corwyn lives in Ashby", expires_at=soon.isoformat())
    await drain(stash)
    expiring = (
        "SELECT kind FROM stash.records WHERE expires_at = $1 "
        "AND kind NOT IN ('summary', 'standing') ORDER BY id"
    )
    kinds = [row["kind"] for row in await execute(stash, expiring, soon)]
    assert kinds == ["episode", "fact", "relationship"]
    [lasting] = await learn(stash, "Corwyn lives in Ashby")
    assert len(await execute(stash, expiring, soon)) == 1
    await stash.call("forget", id=lasting)
    assert len(await execute(stash, expiring, soon)) == 3


async def test_years_later_a_statement_holds_and_a_guess_has_expired(stash):
    guess = {"entity": "Odalys", "property": "hobby", "value": "bees", "confidence": 0.55}
    await stash.remember("Ilvane is allergic to latex")
    episode = await stash.remember("Odalys keeps bees", facts=[guess])
    await drain(stash)
    fresh = await fact_with(stash, "latex")
    summary = await let_time_pass(stash, YEARS)
    assert (summary["facts_decayed"], summary["facts_expired"]) == (2, 1)
    [old] = await stash.call("query_facts")
    assert (old["id"], old["status"]) == (fresh["id"], "current")
    assert 0.1 < old["confidence"] < fresh["confidence"]
    assert "latex" in (await stash.call("recall", query="Ilvane's allergy"))[0]["content"]
    assert (await stash.call("recall", query="Odalys bees"))[0]["episode_ids"] == [episode]
    assert await execute(stash, "SELECT FROM stash.strengths WHERE decayed_at IS NOT NULL") == []

    expired = await fact_with(stash, "bees")
    await stash.remember("Odalys keeps bees", facts=[guess], session="later")
    await drain(stash)
    revived = await fact_with(stash, "bees")
    assert (expired["status"], revived["status"]) == ("expired", "current")
    assert revived["id"] == expired["id"]


async def test_decay_is_the_same_however_often_the_worker_runs(stash):
    await learn(stash, "Ilvane is allergic to latex")
    [fresh] = await history(stash)
    for _ in range(4):
        await let_time_pass(stash, timedelta(days=4))
    [later] = await history(stash)
    assert later["confidence"] == pytest.approx(fresh["confidence"] * 0.95**2)
