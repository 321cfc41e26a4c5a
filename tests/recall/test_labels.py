"""Metadata, tags, speakers and bounds in time, as filters and in results."""

import pytest

from stash.domain.errors import InvalidInputError, TooLargeError


async def found(stash, **filters):
    """The ids that pass the filters, on which a list and a search must agree."""
    listed = {episode["id"] for episode in await stash.call("list_episodes", **filters)}
    assert {hit["id"] for hit in await stash.call("recall", query="kiln", **filters)} == listed
    return listed


async def test_metadata_is_returned_and_filtered_on(stash):
    metadata = {"ticket": 42, "teams": ["glaze", "it's \\ odd"], "site": {"town": "Ghent"}}
    cracked = await stash.remember("The kiln cracked.", metadata=metadata)
    mended = await stash.remember("The kiln was mended.", metadata='{"ticket": "42"}')
    await stash.remember("The kiln is blue.")
    assert await found(stash, metadata={"ticket": 42}) == {cracked}
    assert await found(stash, metadata={"ticket": "42"}) == {mended}
    assert await found(stash, metadata={"teams": "it's \\ odd", "ticket": 42}) == {cracked}
    assert await found(stash, metadata={"teams": ["glaze"], "ticket": 7}) == set()
    assert len(await found(stash, metadata={})) == 3
    [episode] = await stash.call("list_episodes", metadata=metadata)
    [hit] = await stash.call("recall", query="kiln", metadata=metadata)
    assert episode["metadata"] == hit["metadata"] == metadata


async def test_bad_metadata_is_refused_with_its_cause(stash):
    for bad in ("[1]", "ticket=1", '{"weight": NaN}'):
        with pytest.raises(InvalidInputError, match="metadata"):
            await stash.remember("The kiln cracked.", metadata=bad)
    with pytest.raises(TooLargeError, match="metadata is over the limit of 4 KB"):
        await stash.remember("The kiln cracked.", metadata={"log": "x" * 5000})


async def test_a_date_as_an_upper_bound_covers_its_day(stash):
    fired = await stash.remember("The kiln was fired.", occurred_at="2026-03-05T14:00:00Z")
    await stash.remember("The kiln cooled.", occurred_at="2026-03-06T00:00:00Z")
    assert await found(stash, until="2026-03-05") == {fired}
    assert await found(stash, as_of="2026-03-05") == {fired}
    assert await found(stash, until="2026-03-05T00:00:00") == set()


async def test_the_offset_of_the_callers_clock_is_kept(stash):
    for moment in ("2026-06-10T20:30:00-07:00", "2026-06-10T20:30:00Z", None):
        await stash.remember("The kiln was fired.", occurred_at=moment)
    async with stash.runtime.database.connect() as connection:
        rows = await connection.raw.fetch("SELECT utc_offset FROM stash.episodes ORDER BY id")
    assert [row["utc_offset"] for row in rows] == [-420, None, None]


async def test_speakers_and_tags_are_filtered_on_in_any_letter_case(stash):
    fired = await stash.remember("The kiln was fired.", speaker="Élise", tags="Glaze Tests")
    await stash.remember("The kiln cooled.", speaker="Osei")
    assert await found(stash, speaker="éLISE") == await found(stash, tags="glaze tests") == {fired}


async def test_an_episode_is_found_by_a_word_of_its_tags(stash):
    tagged = await stash.remember("Shellfish and latex.", tags="Allergies, küche")
    await stash.remember("The kiln cooled.")
    for query in ("allergy", "Küche"):
        [hit] = await stash.call("recall", query=query, min_score=0.3)
        assert hit["id"] == tagged


async def test_types_choose_the_kinds_of_hit(stash):
    await stash.remember("Corwyn lives in Ashby.", tags="people")
    await stash.call(
        "create_failure", content="Corwyn's van broke down", reason="Rust", lesson="Oil it"
    )
    await stash.call("consolidate")
    for given in ({}, {"tags": "people"}):
        for wanted in ("episode", "fact"):
            hits = await stash.call("recall", query="Corwyn", types=wanted, **given)
            assert [hit["type"] for hit in hits] == [wanted]
    hits = await stash.call("recall", query="Corwyn", types="Failure, fact")
    assert {hit["type"] for hit in hits} == {"failure", "fact"}
    with pytest.raises(InvalidInputError, match="choose from claim, episode"):
        await stash.call("recall", query="Corwyn", types="goal")


async def test_a_session_and_a_source_change_no_score(stash):
    notes = ["The kiln is gas fired", "Glaze is kept in the shed", "Did the shed flood?", "It did"]
    scores = []
    for labels in ({}, {"session": "s", "source": "cli"}, {"session": "s", "speaker": "agent"}):
        path = f"/n{len(scores)}"
        await stash.call(
            "remember_many", items=[{"content": n} | labels for n in notes], namespace=path
        )
        hits = await stash.call("recall", query="Where is the kiln's glaze?", namespaces=path)
        scores.append([(hit["content"], hit["score"]) for hit in hits])
    assert scores[0] == scores[1] == scores[2]
