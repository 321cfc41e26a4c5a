import pytest

from stash.domain.errors import ConflictError, InvalidInputError
from tests.support.beliefs import fact_with, history, learn, statuses
from tests.support.consolidation import drain


async def dispute(stash):
    await learn(
        stash, ("2024-01-01", "Corwyn lives in Ashby"), ("2024-02-01", "Corwyn lives in Dunmere")
    )
    [contradiction] = await stash.call("list_contradictions")
    return contradiction["id"]


async def link(stash, source, relation, target):
    source_id, target_id = [(await fact_with(stash, word))["id"] for word in (source, target)]
    return await stash.call(
        "link_facts", source_id=source_id, target_id=target_id, relation=relation
    )


@pytest.mark.parametrize(
    ("resolution", "expected", "in_january"),
    [
        ("new_value_correct", ["superseded", "current"], 1),
        ("old_value_correct", ["current", "superseded"], 1),
        ("both_correct", ["current", "current"], 1),
        ("neither_correct", ["superseded", "superseded"], 0),
        ("He has two houses", ["current", "current"], 1),
    ],
)
async def test_a_resolution_changes_the_facts_and_lasts(stash, resolution, expected, in_january):
    resolved = await stash.call(
        "resolve_contradiction", id=await dispute(stash), resolution=resolution
    )
    assert (resolved["resolved"], resolved["resolution"]) == (True, resolution)
    assert await statuses(stash, "Ashby", "Dunmere") == expected
    assert len(await stash.call("query_facts", as_of="2024-01-15")) == in_january
    await learn(
        stash, ("2024-03-01", "Corwyn lives in Ashby"), ("2024-03-02", "Corwyn lives in Dunmere")
    )
    assert await statuses(stash, "Ashby", "Dunmere") == expected
    assert await stash.call("list_contradictions") == []


async def test_a_resolution_can_be_repeated_but_not_reversed(stash):
    ids = {"id": await dispute(stash)}
    first = await stash.call("resolve_contradiction", **ids, resolution="Old value correct")
    assert await stash.call("resolve_contradiction", **ids, resolution="old_value_correct") == first
    with pytest.raises(ConflictError, match="already resolved"):
        await stash.call("resolve_contradiction", **ids, resolution="new_value_correct")


async def test_a_change_that_was_read_wrongly_can_be_overturned(stash):
    await learn(stash, "Corwyn lives in Ashby", "Corwyn moved to Dunmere")
    [change] = await stash.call("list_contradictions", include_resolved=True)
    await stash.call("resolve_contradiction", id=change["id"], resolution="old_value_correct")
    assert await statuses(stash, "Ashby", "Dunmere") == ["current", "superseded"]


async def test_a_later_change_settles_a_dispute(stash):
    await dispute(stash)
    await learn(stash, "Corwyn moved to Eskdale")
    assert [fact["value"] for fact in await stash.call("query_facts")] == ["Eskdale"]
    assert await stash.call("list_contradictions") == []


async def test_a_corrected_fact_keeps_its_history_and_the_correction_can_be_undone(stash):
    await learn(stash, ("2024-01-01", "Corwyn lives in Ashby"))
    old = await fact_with(stash, "Ashby")
    new = await stash.call("correct", id=old["id"], content="Corwyn lives in Dunmere")
    await drain(stash)
    assert await statuses(stash, "Ashby", "Dunmere") == ["superseded", "current"]
    explained = await stash.call("explain", id=new["id"])
    assert [each["id"] for each in explained["replaced"]] == [old["id"]]
    assert [each["value"] for each in explained["timeline"]] == ["Ashby", "Dunmere"]
    assert [each["quote"] for each in explained["sources"]] == ["Corwyn lives in Dunmere"]
    last = (await stash.call("explain", id=old["id"]))["history"][-1]
    assert (last["change"], last["actor"], last["operation"]) == ("superseded", "local", "correct")
    with pytest.raises(ConflictError, match=f"Name {new['id']} instead"):
        await stash.call("correct", id=old["id"], content="Corwyn lives in Eskdale")
    await stash.call("undo", id=new["id"])
    assert await history(stash) == [old]


async def test_a_correction_may_only_reword_and_is_superseded_like_any_fact(stash):
    await learn(stash, "Corwyn lives in ashby")
    [old] = await history(stash)
    new = await stash.call("correct", id=old["id"], content="Corwyn lives in Ashby")
    assert [fact["id"] for fact in await stash.call("query_facts")] == [new["id"]]
    await learn(stash, "Corwyn moved to Dunmere")
    assert [fact["value"] for fact in await stash.call("query_facts")] == ["Dunmere"]


@pytest.mark.parametrize(
    "text", ["The Vantry quota is {} GB", "Das Kontingent für Vantry ist {} GB"]
)
async def test_a_correction_stays_under_the_entity_of_the_claim_that_it_corrects(stash, text):
    claim = {"entity": "Vantry", "property": "quota", "value": "40 GB"}
    await stash.remember(text.format(40), facts=[claim])
    await drain(stash)
    [old] = await history(stash)
    await stash.call("correct", id=old["id"], content=text.format(50))
    [new] = await stash.call("query_facts", entity="Vantry")
    assert (new["content"], new["property"]) == (text.format(50), "quota")


async def test_correcting_one_side_of_a_dispute_to_the_other_leaves_one_fact(stash):
    await dispute(stash)
    ashby, dunmere = await history(stash)
    corrected = await stash.call("correct", id=ashby["id"], content="Corwyn lives in Dunmere")
    [fact] = await stash.call("query_facts")
    assert fact["id"] == corrected["id"] == dunmere["id"]
    assert fact["status"] == "current"
    await stash.call("undo", id=corrected["episode_id"])
    assert await history(stash) == [ashby, dunmere]


async def test_a_corrected_episode_stops_counting_and_unchanged_facts_keep_their_ids(stash):
    text = "Odalys keeps bees. Corwyn lives in {}."
    old_id = await stash.remember(text.format("Ashby"), ref="note", occurred_at="2024-01-01")
    await drain(stash)
    bees = await fact_with(stash, "bees")
    new = await stash.call("correct", id=old_id, content=text.format("Dunmere"))
    assert await statuses(stash, "Ashby", "bees") == ["superseded", "current"]
    await drain(stash)
    assert await statuses(stash, "Ashby", "Dunmere") == ["superseded", "current"]
    assert await fact_with(stash, "bees") == bees | {"episode_ids": [new["id"]]}
    [episode] = await stash.call("list_episodes")
    assert (episode["id"], episode["occurred_at"][:10]) == (new["id"], "2024-01-01")
    assert await stash.remember(text.format("Dunmere"), ref="note") == new["id"]

    await stash.call("undo", id=new["id"])
    assert await statuses(stash, "Ashby", "bees") == ["current", "current"]
    assert await stash.remember(text.format("Ashby"), ref="note") == old_id


async def test_a_correction_is_masked_like_any_write(stash):
    episode = await stash.remember("The DSN is in the vault")
    await stash.call("correct", id=episode, content="Use postgres://svc:FAKEpass123@db.example/app")
    assert "FAKEpass123" not in str(await stash.call("list_episodes"))


async def test_linking_facts_disputes_retires_and_explains(stash):
    await learn(stash, "Odalys keeps bees", "Ilvane is allergic to latex", "Tessaly owns billing")
    contradiction = await link(stash, "bees", "contradicts", "latex")
    assert [each["id"] for each in await stash.call("list_contradictions")] == [contradiction["id"]]
    assert await statuses(stash, "bees", "latex") == ["disputed", "disputed"]
    await link(stash, "billing", "supersedes", "latex")
    assert await statuses(stash, "bees", "latex", "billing") == ["current", "superseded", "current"]
    assert await stash.call("list_contradictions") == []
    caused = await link(stash, "bees", "caused_by", "billing")
    [found] = await stash.call("list_causal_links")
    assert (found["id"], found["effect_fact_id"]) == (caused["id"], caused["source_id"])
    assert await link(stash, "bees", "related", "billing") == await link(
        stash, "bees", "related", "billing"
    )
    with pytest.raises(InvalidInputError, match="two different records"):
        await link(stash, "bees", "related", "bees")


async def test_every_kind_of_record_can_be_explained(stash):
    await dispute(stash)
    await link(stash, "Ashby", "caused", "Dunmere")
    related = await link(stash, "Ashby", "elaborates", "Dunmere")
    assert (await stash.call("explain", id=related["id"]))["relation"] == "elaborates"
    resting = (await stash.call("explain", id=related["source_id"]))["dependants"]
    assert {each["type"] for each in resting} == {
        "relationship",
        "contradiction",
        "causal_link",
        "link",
    }
    made = [
        await stash.call("create_goal", content="Ship it"),
        await stash.call("create_failure", content="Shipped", reason="Early", lesson="Wait"),
        await stash.call("create_hypothesis", content="It is late", verification_plan="Ask"),
    ]
    for record in made:
        assert (await stash.call("explain", id=record["id"])).items() >= record.items()
    for each in resting:
        explained = await stash.call("explain", id=each["id"])
        assert related["source_id"] in [source["id"] for source in explained["sources"]]


async def test_a_long_episode_is_explained_in_pages_that_join_up(stash):
    text = ('倉庫は"月曜"に閉まる' + "\t" * 200) * 150
    episode = await stash.remember(text)
    pages, offset = [], 0
    while offset is not None:
        page = await stash.call("explain", id=episode, offset=offset)
        pages.append(page["content"])
        offset = page["next_offset"]
    assert len(pages) > 1
    assert "".join(pages) == text
