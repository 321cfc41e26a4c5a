"""Facts, claims and lessons in one ranking with episodes."""

from tests.support.consolidation import drain

WHERE = "Where does the Orrin database run?"


async def migrated(stash):
    await stash.remember("We migrated the Orrin database to merlin", occurred_at="2024-06-01")
    await stash.remember("The Orrin database runs on kestrel", occurred_at="2024-01-01", tags="old")
    await stash.remember("Lunch was soup", occurred_at="2024-01-01")
    await drain(stash)


async def test_a_fact_and_its_sources_are_one_hit(stash):
    ids = [
        await stash.remember("Tessaly owns billing", occurred_at=day)
        for day in ("2024-01-01", "2024-02-01")
    ]
    await drain(stash)
    (hit,) = await stash.call("recall", query="Who owns billing?")
    assert (hit["type"], hit["status"], hit["coherence"]) == ("fact", "current", "stable")
    assert sorted(hit["episode_ids"]) == ids


async def test_a_page_is_full_though_its_hits_merge(stash):
    for day in range(1, 21):
        await stash.remember("Tessaly owns billing", occurred_at=f"2024-01-{day:02}")
    await stash.call("remember_many", items=[{"content": f"ok {n}"} for n in range(12)])
    await drain(stash)
    hits = await stash.call("recall", query="Who owns billing?")
    assert ["Tessaly" in hit["content"] for hit in hits] == [True] + [False] * 9
    assert len(hits[0]["episode_ids"]) == 3


async def test_what_is_superseded_is_labelled_and_follows_its_successor(stash):
    await migrated(stash)
    for query in (WHERE, "kestrel"):
        new, old = await stash.call("recall", query=query, min_score=0.3)
        assert "merlin" in new["content"]
        assert (old["status"], old["superseded_by"]) == ("superseded", new["id"])
    assert "merlin" in (await stash.call("recall", query="kestrel", limit=1))[0]["content"]
    (filtered,) = await stash.call("recall", query=WHERE, tags="old")
    assert filtered["status"] == "superseded"


async def test_as_of_reads_the_past(stash):
    await migrated(stash)
    hits = await stash.call("recall", query=WHERE, as_of="2024-03-01")
    assert "kestrel" in hits[0]["content"]
    assert not any("merlin" in hit["content"] for hit in hits)


async def test_a_dispute_is_labelled_with_the_newer_first(stash):
    await stash.remember("The Vantry quota is 40 GB", occurred_at="2024-01-01")
    await stash.remember("The Vantry quota is 400 GB", occurred_at="2024-01-02")
    await drain(stash)
    hits = await stash.call("recall", query="Is the Vantry quota 40 GB?")
    assert [(hit["status"], "400" in hit["content"]) for hit in hits] == [
        ("disputed", True),
        ("disputed", False),
    ]
    assert "Which is right" in (await stash.call("briefing"))["text"]


async def test_no_fact_hides_the_rest_of_its_episode(stash):
    await stash.remember("Corwyn speaks Welsh. Corwyn speaks Tamil. Corwyn lives in Ashby.")
    await drain(stash)
    shown = str(await stash.call("recall", query="Which languages does Corwyn speak?"))
    assert "Welsh" in shown
    assert "Tamil" in shown


async def test_a_corrected_episode_shows_only_as_history(stash):
    old_id = await stash.remember("call the plumber on 555-0101?")
    await stash.call("correct", id=old_id, content="call the plumber on 555-0199?")
    assert "0101" not in str(await stash.call("recall", query="plumber 555-0101"))
    new, old = await stash.call("recall", query="plumber 555-0101", include_history=True)
    assert "0199" in new["content"]
    assert (old["id"], old["status"]) == (old_id, "superseded")


async def test_a_held_claim_ranks_below_a_fact_with_its_reason(stash):
    unsupported = {"entity": "Odalys", "property": "keeps", "value": "bees"}
    await stash.remember("ok, carry on", facts=[unsupported])
    await stash.remember("Odalys keeps goats")
    await drain(stash)
    hits = await stash.call("recall", query="What does Odalys keep?", min_score=0.2)
    assert [hit["type"] for hit in hits] == ["fact", "claim"]
    assert hits[1]["reason"]


async def test_a_lesson_is_recalled_and_briefed(stash):
    lesson = "Take a snapshot before changing a column's type"
    await stash.call("create_failure", content="Altered a table", reason="It locked", lesson=lesson)
    (hit,) = await stash.call("recall", query="anything to know before a schema migration?")
    assert hit["type"] == "failure"
    assert lesson in (await stash.call("briefing"))["text"]


async def test_a_briefing_holds_only_what_stands(stash):
    await migrated(stash)
    text = (await stash.call("briefing"))["text"]
    assert "merlin" in text
    assert "kestrel" not in text


async def test_asking_why_shows_the_reason_that_a_fact_leaves_out(stash):
    told = "The nightly export failed because the credentials expired."
    await stash.remember(told)
    await drain(stash)
    hits = await stash.call("recall", query="Why did the nightly export fail?")
    assert hits[0]["content"] == told
