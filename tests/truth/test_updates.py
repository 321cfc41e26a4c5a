"""One statement outdates another: as a caller says, a language model finds or the judge guesses."""

from datetime import UTC, datetime, timedelta

import pytest

from stash.domain.errors import InvalidInputError, NotFoundError
from tests.support.consolidation import contents, drain
from tests.support.in_process import open_stash
from tests.support.postgres import execute
from tests.support.scripted_reasoner import answering, asked

JANUARY, JUNE = "2025-01-10", "2025-06-10"
KICKOFF = "Kickoff notes: the launch is on 3 March. Priya leads it. The budget is 40,000 euros."


async def then(stash, older, newer, **fields):
    return (
        await stash.remember(older, occurred_at=JANUARY, **fields),
        await stash.remember(newer, occurred_at=JUNE, **fields),
    )


async def leading(stash, query, **arguments):
    hits = await stash.call("recall", query=query, **arguments)
    return [(hit["episode_ids"][0], hit["status"]) for hit in hits]


async def statuses(stash):
    facts = await stash.call("query_facts", include_history=True)
    return {fact["value"]: fact["status"] for fact in facts}


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("Halim owns invoicing.", "Greta took over invoicing.", "Who owns invoicing?"),
        ("Maps are drawn with Leaflet.", "Replaced Leaflet with MapLibre.", "What draws the maps?"),
        ("Piet works at Vela.", "Piet is back at Norrland Steel.", "Where does Piet work?"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
async def test_an_implied_change_leads_in_either_order_of_arrival(
    stash, older, newer, query, order
):
    ids = {}
    for text, time in [(older, JANUARY), (newer, JUNE)][::order]:
        ids[text] = await stash.remember(text, occurred_at=time)
        await drain(stash)
    first, second = await leading(stash, query)
    assert first == (ids[newer], "current")
    assert second in [(ids[older], "possibly_outdated"), (ids[older], "superseded")]
    [(then_true, status)] = await leading(stash, query, as_of="2025-03-01")
    assert then_true == ids[older]
    assert status != "possibly_outdated"


async def test_the_judge_retires_nothing_and_a_dismissal_survives_a_redo(stash):
    old, new = await then(stash, "Halim owns invoicing.", "Greta took over invoicing.")
    await drain(stash)
    [fact] = await stash.call("query_facts", entity="Halim")
    assert (fact["status"], fact["outdated_by"]) == ("possibly_outdated", new)
    [update] = await stash.call("list_updates")
    assert (update["old_id"], update["new_id"]) == (old, new)
    await drain(stash, redo=True)
    assert await stash.call("list_updates") == [update]

    await stash.call("resolve_update", id=update["id"], resolution="confirmed")
    assert await stash.call("query_facts", entity="Halim") == []
    await stash.call("link_facts", source_id=new, target_id=old, relation="coexists")
    await drain(stash, redo=True)
    assert await stash.call("list_updates") == []
    assert (await leading(stash, "Does Halim own invoicing?"))[0] == (old, "current")


async def test_a_finding_goes_and_comes_back_with_either_end(stash):
    ends = await then(stash, "Maps are drawn with Leaflet.", "Replaced Leaflet with MapLibre.")
    await drain(stash)
    for end, other in (ends, ends[::-1]):
        await stash.call("forget", id=end)
        assert await leading(stash, "Leaflet") == [(other, "current")]
        await stash.call("restore", id=end)
        assert [id_ for id_, _ in await leading(stash, "What draws the maps?")] == list(ends[::-1])


async def test_remember_names_older_notes_that_are_near_and_still_hold(stash):
    old = await stash.remember("The office wifi is called Heron.")
    await stash.remember("Bought oat milk and lemons.")
    await stash.remember("The wifi is fast.", role="assistant")
    await stash.remember("The office wifi is called Egret.", namespace="/other")
    reply = await stash.call("remember", content="Renamed the office wifi to Crane.")
    assert [note["id"] for note in reply["related"]] == [old]
    assert "supersedes" in reply["message"]

    await stash.call("link_facts", source_id=reply["id"], target_id=old, relation="supersedes")
    again = await stash.call("remember", content="The office wifi is slow today.")
    assert [note["id"] for note in again["related"]] == [reply["id"]]
    unrelated = await stash.call("remember", content="Ysolde adopted a greyhound.")
    assert (unrelated["related"], unrelated["message"]) == ([], "Remembered.")


@pytest.mark.parametrize("consolidated_first", [True, False])
async def test_replacing_a_sentence_leaves_the_rest_of_its_note(stash, consolidated_first):
    old = await stash.remember(KICKOFF, occurred_at=JANUARY, tags="launch")
    if consolidated_first:
        await drain(stash)
    reply = await stash.call("remember", content="Finance upped the budget: 55k.", replaces=old)
    assert "The budget is 40,000 euros." in reply["message"]
    await drain(stash)

    assert (await leading(stash, "What is the launch budget?"))[0] == (reply["id"], "current")
    assert (await leading(stash, "Who leads the launch?"))[0] == (old, "partly_superseded")
    [hit] = await stash.call("recall", query="budget", tags="launch")
    assert hit["outdated"][0]["text"] == "The budget is 40,000 euros."
    holding = " ".join(await contents(stash))
    assert "3 March" in holding
    assert "40,000" not in holding
    assert "40,000" in " ".join(await contents(stash, as_of="2025-03-01"))

    await stash.call("forget", id=reply["id"])
    assert "40,000" in " ".join(await contents(stash))


async def test_a_corrected_fact_outdates_its_sentence(stash):
    old = await stash.remember(KICKOFF)
    await drain(stash)
    [budget] = [f for f in await stash.call("query_facts") if "40,000" in f["content"]]
    made = await stash.call("correct", id=budget["id"], content="The budget is 55,000 euros.")
    assert await leading(stash, "What is the launch budget?") == [
        (made["episode_id"], "current"),
        (old, "partly_superseded"),
    ]


async def test_replacing_one_fact_of_a_sentence_leaves_the_other(stash):
    await stash.remember("Ilse lives in Ashby and works at Tern.", occurred_at=JANUARY)
    await drain(stash)
    [home] = [fact for fact in await stash.call("query_facts") if fact["value"] == "Ashby"]
    await stash.remember("Keys to the Dunmere flat arrived!", replaces=home["id"])
    found = await statuses(stash)
    assert (found["Ashby"], found["Tern"]) == ("superseded", "current")


async def test_a_bad_replaces_stores_nothing(stash):
    elsewhere = await stash.remember("The port is 80.", namespace="/other")
    with pytest.raises(InvalidInputError, match="own namespace"):
        await stash.remember("The port is 81.", replaces=elsewhere)
    with pytest.raises(NotFoundError):
        await stash.as_tenant("/mine").remember("The port is 81.", replaces=elsewhere)
    assert len(await stash.call("list_episodes")) == 1


async def test_a_fact_hides_no_other_part_of_its_note(stash):
    await stash.remember("Login rework: dropped JWT. Now httpOnly cookies, sessions in Redis.")
    await drain(stash)
    assert "cookies" in (await stash.call("recall", query="How does login work?"))[0]["content"]


async def test_a_rule_retires_nothing_until_the_judge_agrees(database_url):
    async with open_stash(database_url, local_judge=False) as stash:
        await then(stash, "Nadia lives in Porto.", "Nadia moved to Ghent.")
        assert (await drain(stash))["pending"] == 0
        assert await statuses(stash) == {"Porto": "current", "Ghent": "current"}
    execute(database_url, "UPDATE stash.queue SET due_at = now()")
    async with open_stash(database_url) as stash:
        await drain(stash)
        assert await statuses(stash) == {"Porto": "superseded", "Ghent": "current"}
        assert await stash.call("list_updates") == []


async def test_what_has_not_begun_supersedes_nothing(stash):
    home = await stash.remember("Nadia lives in Porto.", occurred_at=JANUARY)
    later = (datetime.now(UTC) + timedelta(days=400)).isoformat()
    await stash.remember("Nadia moved to Ghent.", occurred_at=later, replaces=home)
    assert (await drain(stash))["pending"] == 0
    assert (await statuses(stash))["Porto"] == "current"
    assert (home, "current") in await leading(stash, "Where does Nadia live?")


async def test_all_else_works_when_the_judge_cannot_be_downloaded(
    stash, database_url, tmp_path, monkeypatch, model
):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/Xenova").symlink_to(stash.runtime.settings.cache / "models/Xenova")
    await stash.remember("Nadia lives in Porto.")
    monkeypatch.setenv("HF_ENDPOINT", model.url)
    async with open_stash(database_url, cache=tmp_path) as offline:
        assert (await drain(offline))["facts_created"] == 1
        stats = await offline.call("stats")
    assert (stats["pending"], stats["unjudged"]) == (0, 1)
    assert "Without its judge" in stats["last_error"]


def finding(relation, **overrides):
    def answer(data):
        old, new = data["notes"]
        ends = {"old": old["id"], "new": new["id"]}
        quotes = {"old_quote": old["text"], "new_quote": new["text"]}
        return {"updates": [{**ends, **quotes, "relation": relation, **overrides}]}

    return answering(updates=answer)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (finding("replaced"), "superseded"),
        (finding("conflict"), "possibly_outdated"),
        (finding("replaced", old=2, new=1), "current"),
        (finding("replaced", old=7), "current"),
        (finding("replaced", new_quote="We have left Jenkins."), "current"),
    ],
)
async def test_a_model_supersedes_once_code_has_checked_it(reasoned, model, answer, status):
    model.chat = answer
    await then(reasoned, "CI uses Jenkins.", "Jenkins ist abgeschaltet; CI läuft auf Buildkite.")
    await drain(reasoned)
    assert await statuses(reasoned) == {"Jenkins": status}
    assert len(asked(model, "updates")) == 1


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("replaced", ["current", "superseded"]),
        ("conflict", ["disputed", "disputed"]),
        ("same", ["current"]),
    ],
)
async def test_a_model_relates_facts_that_no_rule_does(reasoned, model, relation, expected):
    model.chat = finding(relation)
    await then(reasoned, "The build uses Jenkins.", "The CI pipeline uses Jenkins X.")
    for redo in (False, True):
        await drain(reasoned, redo=redo)
        facts = await reasoned.call("query_facts", include_history=True)
        assert [fact["status"] for fact in facts] == expected


async def test_a_ruling_overrides_what_a_model_found(reasoned, model):
    model.chat = finding("replaced")
    old, _ = await then(reasoned, "The build uses Jenkins.", "The CI pipeline uses Jenkins X.")
    await drain(reasoned)
    [change] = await reasoned.call("list_contradictions", include_resolved=True)
    await reasoned.call("resolve_contradiction", id=change["id"], resolution="both_correct")
    await drain(reasoned, redo=True)
    assert set((await statuses(reasoned)).values()) == {"current"}
    assert (old, "current") in await leading(reasoned, "What does the build use?")


async def test_a_change_that_was_told_twice_is_decided_once(stash):
    for _ in range(2):
        await then(stash, "Halim owns invoicing.", "Greta took over invoicing.")
    await drain(stash)
    [update] = await stash.call("list_updates")
    await stash.call("resolve_update", id=update["id"], resolution="dismissed")
    assert await stash.call("list_updates") == []
    assert {status for _, status in await leading(stash, "Who owns invoicing?")} == {"current"}
