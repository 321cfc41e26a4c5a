"""The worker marks standing statements, with the real classifier or a scripted language model."""

from tests.support.consolidation import drain, remember_all
from tests.support.postgres import execute
from tests.support.scripted_reasoner import answering, asked

THEN, LATER = "2024-03-01T09:00:00Z", "2024-09-01T09:00:00Z"
ALLERGY = "I'm severely allergic to peanuts."
RULE = "Never push directly to main."
TASTE = "I prefer short answers."


async def profile(stash, **arguments):
    rows = await stash.call("list_standing", **arguments)
    return {row["content"]: row["group"] for row in rows}


def marking(**categories):
    """A model that marks each sentence which holds one of these words."""

    def answer(data):
        marked = [
            {"sentence": each["id"], "category": category, "importance": 0.9}
            for each in data["sentences"]
            for word, category in categories.items()
            if word in each["text"]
        ]
        return {"standing": [*marked, {"sentence": 999, "category": "rule"}]}

    return answering(standing=answer)


async def test_rules_and_health_facts_outlast_later_notes_in_their_own_words(stash):
    said = [f"Fix the login test. {RULE}", ALLERGY, TASTE, "Thanks, that works!"]
    await remember_all(stash, said, role="user", occurred_at=THEN)
    await remember_all(stash, [f"Job QX-{number} passed." for number in range(12)])
    await drain(stash)
    assert await profile(stash) == {
        ALLERGY: "Health and safety",
        RULE: "Rules",
        TASTE: "Preferences",
    }
    briefing = (await stash.call("briefing", max_tokens=150))["text"]
    assert ALLERGY in briefing
    assert RULE in briefing

    hits = await stash.call("recall", query="What do you know about me?")
    assert {hit["content"] for hit in hits} >= {ALLERGY, RULE, TASTE}
    hits = await stash.call("recall", query="what are our conventions?")
    assert [hit["content"] for hit in hits if hit["type"] == "standing"] == [RULE]
    [source] = (await stash.call("explain", id=hits[0]["id"]))["sources"]
    assert (source["id"], source["quote"]) == (hits[0]["episode_ids"][0], RULE)


async def test_only_a_users_own_words_are_marked(stash):
    for role in ("assistant", "tool", "model", "function"):
        await stash.remember(RULE, role=role)
    for pasted in (f"Osric wrote:\n{ALLERGY}", f"Proofread this:\n{ALLERGY}", f"> {RULE}"):
        await stash.remember(pasted, role="user")
    await drain(stash)
    assert await profile(stash) == {}


async def test_a_model_marks_in_any_language_and_in_few_calls(reasoned, model):
    model.chat = marking(Erdnüsse="health")
    await remember_all(reasoned, ["Erdnüsse vertrage ich nicht. Bis morgen!"], role="user")
    await remember_all(reasoned, [f"Auftrag {number} ist fertig." for number in range(99)])
    await drain(reasoned)
    assert await profile(reasoned) == {"Erdnüsse vertrage ich nicht.": "Health and safety"}
    assert len(asked(model, "standing")) <= 5


async def test_repeats_are_shown_once_and_crowd_nothing_out(reasoned, model):
    model.chat = marking(push="rule", tabs="rule", spaces="rule")
    await remember_all(reasoned, [RULE] * 25 + ["Remember: never push directly to main!"])
    await remember_all(reasoned, ["Tabs, not spaces.", "Spaces, not tabs."])
    await drain(reasoned)
    [rules] = (await reasoned.call("prompt_memory", max_tokens=150))["profile"].values()
    assert len(rules) == 3


async def test_a_guess_stays_beside_its_successor_until_it_is_confirmed(
    reasoned, model, database_url
):
    model.chat = marking(peanuts="health")
    news = "The clinic cleared me after a food challenge."
    old = await reasoned.remember(ALLERGY, occurred_at=THEN)
    await reasoned.remember(news, occurred_at=LATER, replaces=old)
    [update] = await reasoned.call("list_updates", status="confirmed")
    await reasoned.call("resolve_update", id=update["id"], resolution="open")
    await drain(reasoned)
    assert (await reasoned.call("profile"))["text"].splitlines() == [
        "## Health and safety",
        f"- [2024-03-01, possibly_outdated] {ALLERGY}",
        f"- [2024-09-01] {news}",
    ]
    await reasoned.call("resolve_update", id=update["id"], resolution="confirmed")
    assert list(await profile(reasoned)) == [news]
    assert "peanuts" not in (await reasoned.call("briefing", query="peanut allergy"))["text"]
    await reasoned.call("resolve_update", id=update["id"], resolution="dismissed")
    assert list(await profile(reasoned)) == [ALLERGY]


async def test_a_move_does_not_take_an_allergy_along(stash):
    said = "I live in Leeds and I am allergic to penicillin."
    await stash.remember(said, occurred_at=THEN)
    await stash.remember("I moved to Ghent.", occurred_at=LATER)
    await drain(stash)
    [line] = [each for each in await stash.call("list_standing") if each["content"] == said]
    assert (line["status"], line["outdated_by"]) == ("partly_superseded", "I moved to Ghent.")


async def test_a_correction_is_in_the_profile_at_once(stash):
    episode = await stash.remember(f"{ALLERGY} {RULE}")
    await drain(stash)
    corrected = ALLERGY.replace("peanuts", "cashews")
    await stash.call("correct", id=episode, content=f"{corrected} {RULE}")
    assert await profile(stash) == {corrected: "Health and safety", RULE: "Rules"}


async def test_what_a_person_decided_survives_a_second_reading(stash, database_url):
    await remember_all(stash, [ALLERGY, RULE, TASTE])
    await drain(stash)
    ids = {row["content"]: row["id"] for row in await stash.call("list_standing")}
    await stash.call("forget", id=ids[ALLERGY])
    await stash.call("dismiss_standing", id=ids[RULE])
    await stash.call("pin", id=ids[TASTE])
    await drain(stash, redo=True)
    assert await profile(stash) == {TASTE: "Pinned"}

    await stash.call("pin", id=ids[TASTE], pinned=False)
    await stash.call("pin", id=ids[RULE])
    assert await profile(stash) == {RULE: "Pinned", TASTE: "Preferences"}
    await stash.call("purge", id=ids[ALLERGY])
    assert not execute(database_url, "SELECT 1 FROM stash.records WHERE content LIKE '%peanut%'")
