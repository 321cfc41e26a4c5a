import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from stash.domain.errors import ConflictError, InvalidInputError, NotFoundError
from tests.support.consolidation import drain
from tests.support.in_process import open_stash
from tests.support.leaks import shown_anywhere, tables_holding
from tests.support.postgres import execute


async def facts(stash, **arguments):
    return {fact["value"]: fact for fact in await stash.call("query_facts", **arguments)}


async def episodes(stash):
    return sorted(episode["content"] for episode in await stash.call("list_episodes"))


@pytest.mark.parametrize("named", ["episode", "fact"])
async def test_a_secret_is_hidden_at_once_and_gone_after_a_purge(stash, database_url, named):
    claim = {"entity": "vault", "property": "phrase", "value": "ZEPHYR-PLUM"}
    await stash.call("create_goal", content="Choose the vault phrase")
    episode = await stash.remember(
        "The vault phrase is ZEPHYR-PLUM. Larkspur uses port 7311.",
        facts=[claim],
        session="s",
        occurred_at="2024-01-01",
    )
    await drain(stash)
    assert "recall" in await shown_anywhere(stash, "zephyr")
    target = episode if named == "episode" else (await facts(stash))["ZEPHYR-PLUM"]["id"]

    await stash.call("forget", id=target)
    assert await shown_anywhere(stash, "zephyr") == []
    await drain(stash)
    assert await shown_anywhere(stash, "zephyr") == []
    assert await episodes(stash) == ([] if named == "episode" else ["Larkspur uses port 7311."])

    assert tables_holding(database_url, "zephyr")
    await stash.call("purge", id=target)
    assert tables_holding(database_url, "zephyr") == []
    with pytest.raises(NotFoundError):
        await stash.call("restore", id=target)


async def test_restoring_undoes_forgetting(stash):
    text = "Corwyn lives in Ashby. Corwyn speaks Welsh."
    episode = await stash.remember(text)
    await drain(stash)
    before = await facts(stash)
    for target in (episode, before["Ashby"]["id"]):
        await stash.call("forget", id=target)
        assert [entry["id"] for entry in await stash.call("list_forgotten")] == [target]
        await stash.call("restore", id=target)
        await drain(stash)
        assert await facts(stash) == before
        assert await episodes(stash) == [text]
        assert (await stash.call("recall", query="Ashby"))[0]["episode_ids"] == [episode]


async def test_two_forgettings_are_undone_one_by_one(stash):
    episode = await stash.remember("Corwyn lives in Ashby. Corwyn speaks Welsh.")
    await drain(stash)
    known = await facts(stash)
    await stash.call("forget", id=known["Ashby"]["id"])
    await stash.call("forget", id=episode)
    with pytest.raises(ConflictError, match=f"rests on {episode}"):
        await stash.call("restore", id=known["Ashby"]["id"])
    with pytest.raises(ConflictError, match=f"went with {episode}"):
        await stash.call("restore", id=known["Welsh"]["id"])
    await stash.call("restore", id=episode)
    assert await episodes(stash) == ["Corwyn speaks Welsh."]
    assert list(await facts(stash)) == ["Welsh"]


async def test_a_fact_with_another_source_stays_and_a_superseded_one_holds_again(stash):
    first = await stash.remember("Corwyn lives in Ashby.", occurred_at="2024-01-01")
    second = await stash.remember("Corwyn lives in Ashby.", occurred_at="2024-02-01")
    moved = await stash.remember("Corwyn moved to Dunmere.", occurred_at="2024-03-01")
    await drain(stash)
    assert list(await facts(stash)) == ["Dunmere"]
    await stash.call("forget", id=moved)
    await stash.call("forget", id=first)
    [fact] = (await facts(stash)).values()
    assert (fact["value"], fact["status"], fact["episode_ids"]) == ("Ashby", "current", [second])


async def test_saying_it_again_brings_it_back_but_its_ref_stays_forgotten(stash):
    text = "Larkspur uses port 7311."
    first = await stash.remember(text, ref="r")
    await drain(stash)
    await stash.call("forget", about="Larkspur port")
    assert await stash.remember(text, ref="r") == first
    assert await stash.call("recall", query="Larkspur port") == []
    again = await stash.remember(text)
    await drain(stash)
    assert [fact["episode_ids"] for fact in (await facts(stash)).values()] == [[again]]


@pytest.mark.parametrize("about", ["lives in Porto", "Tomas lives in Porto", "sourdough"])
async def test_about_acts_only_on_one_clear_match(stash, about):
    for name in ("Ilse", "Nadia"):
        await stash.remember(f"{name} lives in Porto.")
    unclear = await stash.call("forget", about=about)
    assert (unclear["ok"], unclear["forgotten"]) == (False, [])
    assert len(await episodes(stash)) == 2
    assert (await stash.call("forget", about="where Nadia lives"))["ok"]
    assert await episodes(stash) == ["Ilse lives in Porto."]


async def test_forget_needs_exactly_one_way_of_naming(stash):
    for arguments in ({}, {"id": 5, "about": "x"}):
        with pytest.raises(InvalidInputError, match="either id or about"):
            await stash.call("forget", **arguments)


async def test_what_expires_is_hidden_then_erased_by_the_worker(database_url):
    async with open_stash(database_url, restore_window="1ms") as stash:
        later = datetime.now(UTC) + timedelta(days=1)
        await stash.remember("The vault phrase is ZEPHYR-PLUM.", expires_at=later.isoformat())
        await drain(stash)
        assert list(await facts(stash)) == ["ZEPHYR-PLUM"]
        execute(database_url, "UPDATE stash.records SET expires_at = expires_at - interval '2 day'")
        assert await shown_anywhere(stash, "zephyr") == []
        for _ in range(2):
            await drain(stash)
            await asyncio.sleep(0.01)
        assert tables_holding(database_url, "zephyr") == []


async def test_purging_a_namespace_leaves_its_neighbours_and_the_audit_log(stash, database_url):
    for namespace in ("/app_1", "/app_1/deep"):
        await stash.remember("The vault phrase is ZEPHYR-PLUM.", namespace=namespace)
        await stash.call("set_context", namespace=namespace, focus="zephyr")
    for namespace in ("/appx1", "/app_10"):
        await stash.remember("Larkspur uses port 7311.", namespace=namespace)
    await drain(stash)
    assert (await stash.call("purge", namespace="/app_1"))["erased"] >= 4
    assert tables_holding(database_url, "zephyr") == []
    assert [n["slug"] for n in await stash.call("list_namespaces")] == ["/", "/app_10", "/appx1"]
    assert len(await episodes(stash)) == 2
    assert (await stash.call("audit"))[0]["operation"] == "purge"
