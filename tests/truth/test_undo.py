"""Every decision can be taken back, and a correction says as much as it should."""

import asyncio

import pytest

from stash.domain.errors import ConflictError
from tests.support.beliefs import fact_with, history, learn, statuses
from tests.support.consolidation import contents, drain
from tests.truth.test_decisions import dispute, link


async def decisions(stash, record_id):
    return [(d["id"], d["decision"]) for d in await stash.call("list_decisions", id=record_id)]


async def test_each_ruling_can_be_undone(stash):
    contradiction = await dispute(stash)
    before = await history(stash), await stash.call("list_contradictions")
    for resolution in ("new_value_correct", "old_value_correct", "neither_correct", "Two homes"):
        await stash.call("resolve_contradiction", id=contradiction, resolution=resolution)
        assert await decisions(stash, before[0][0]["id"]) == [(contradiction, "ruling")]
        assert (await stash.call("undo", id=contradiction))["id"] == contradiction
        assert (await history(stash), await stash.call("list_contradictions")) == before
    with pytest.raises(ConflictError, match="no decision to undo"):
        await stash.call("undo", id=contradiction)


async def test_overturning_a_change_can_be_undone(stash):
    await learn(stash, "Corwyn lives in Ashby", "Corwyn moved to Dunmere")
    before = await history(stash)
    [change] = await stash.call("list_contradictions", include_resolved=True)
    await stash.call("resolve_contradiction", id=change["id"], resolution="old_value_correct")
    await stash.call("undo", id=change["id"])
    assert await history(stash) == before


async def test_each_link_can_be_undone(stash):
    await learn(stash, "Odalys keeps bees", "Tessaly owns billing")
    before = await history(stash)
    for relation in ("contradicts", "supersedes", "related", "caused"):
        made = await link(stash, "bees", relation, "billing")
        assert await decisions(stash, made["target_id"]) == [(made["id"], "link")]
        await stash.call("undo", id=made["id"])
        assert await history(stash) == before
        assert await decisions(stash, made["target_id"]) == []

    opened = await link(stash, "bees", "contradicts", "billing")
    await stash.call("resolve_contradiction", id=opened["id"], resolution="both_correct")
    for status in ("disputed", "current"):
        await stash.call("undo", id=opened["id"])
        assert await statuses(stash, "bees", "billing") == [status, status]


async def test_a_verdict_can_be_undone_and_a_clash_is_told(stash):
    await learn(stash, "Corwyn lives in Ashby")
    before = await history(stash)
    guess = await stash.call(
        "create_hypothesis", content="Corwyn lives in Dunmere", verification_plan="Ask"
    )
    confirmed = await stash.reply("confirm_hypothesis", id=guess["id"])
    assert "clashes" in confirmed.notices[0]
    assert await decisions(stash, confirmed.result["fact"]["id"]) == [(guess["id"], "confirmation")]
    await stash.call("undo", id=guess["id"])
    assert await history(stash) == before
    await stash.call("reject_hypothesis", id=guess["id"], reason="He said no")
    await stash.call("undo", id=guess["id"])
    assert await stash.call("list_hypotheses") == [guess]


@pytest.mark.parametrize("kind", ["fact", "episode"])
async def test_corrections_are_made_once_and_undone_last_first(stash, kind):
    [first] = await learn(stash, "Corwyn lives in Ashby.")
    first = (await fact_with(stash, "Ashby"))["id"] if kind == "fact" else first
    second, again = await asyncio.gather(
        *(stash.call("correct", id=first, content="Corwyn lives in Dunmere.") for _ in range(2))
    )
    assert second == again
    third = await stash.call("correct", id=second["id"], content="Corwyn lives in Eskdale.")
    await drain(stash)
    assert [decision for _, decision in await decisions(stash, first)] == ["correction"]
    with pytest.raises(ConflictError, match=f"Undo {third['id']} first"):
        await stash.call("undo", id=second["id"])
    for made, town in ((third, "Dunmere"), (second, "Ashby")):
        assert (await stash.call("undo", id=made["id"]))["id"] == made["replaced_id"]
        await drain(stash)
        assert await contents(stash) == [f"Corwyn lives in {town}."]
    await stash.call("purge", id=third["episode_id"])
    await stash.call("restore", id=second["episode_id"])
    await drain(stash)
    assert await contents(stash) == ["Corwyn lives in Dunmere."]


@pytest.mark.parametrize(("never_true", "then"), [(False, "Ashby"), (True, "Dunmere")])
async def test_a_mistake_was_not_true_before_its_correction(stash, never_true, then):
    await learn(stash, ("2024-01-01", "Corwyn lives in Ashby"))
    old = await fact_with(stash, "Ashby")
    text = "Corwyn lives in Dunmere"
    new = await stash.call("correct", id=old["id"], content=text, never_true=never_true)
    assert [f["value"] for f in await stash.call("query_facts", as_of="2024-06-01")] == [then]
    await stash.call("undo", id=new["id"])
    assert await history(stash) == [old]


async def test_a_correction_keeps_the_labels_of_its_note(stash):
    labels = {"speaker": "Priya", "session": "kickoff", "source": "minutes", "tags": ["launch"]}
    await stash.remember("I lead the launch. The budget is 40,000 euros.", **labels)
    await drain(stash)
    old = await fact_with(stash, "40,000")
    await stash.call("correct", id=old["id"], content="The budget is 55,000 euros.")
    for name, label in labels.items():
        hits = await stash.call("recall", query="What is the budget?", **{name: label})
        assert "55,000" in str(hits)


async def test_a_fact_does_not_carry_over_to_a_sentence_about_someone_else(stash):
    [old] = await learn(stash, "Carl works at Tern. He is allergic to nuts. Atlas uses port 80.")
    text = "Dan works at Tern. He is allergic to nuts. Atlas uses port 8080."
    await stash.call("correct", id=old, content=text)
    assert await contents(stash) == []


async def test_a_replacement_follows_corrections_of_both_ends_and_can_be_undone(stash):
    async def replaced():
        found = await stash.call("list_updates", status="confirmed")
        return [(update["old_id"], update["new_id"]) for update in found]

    said, told = "Maps: Leaflet, for now.", "Maps: MapLibre from today."
    old = await stash.remember(f"{said} Lunch is at nooon.")
    new = await stash.remember(f"Helo. {told}", replaces=[old])
    older = await stash.call("correct", id=old, content=f"{said} Lunch is at noon.")
    newer = await stash.call("correct", id=new, content=f"Hello all. {told}")
    assert await replaced() == [(older["id"], newer["id"])]
    await stash.call("undo", id=newer["id"])
    assert await replaced() == [(older["id"], new)]
    [(update, _)] = await decisions(stash, new)
    await stash.call("resolve_update", id=update, resolution="dismissed")
    await stash.call("undo", id=update)
    assert await replaced() == [(older["id"], new)]
    await stash.call("undo", id=update)
    assert await stash.call("list_updates", status="all") == []
