import asyncio
import json

import pytest

from stash.domain.errors import ConflictError, InvalidInputError, TooLargeError
from tests.support.consolidation import drain
from tests.support.postgres import execute


async def contents(stash, **arguments):
    return [episode["content"] for episode in await stash.call("list_episodes", **arguments)]


async def test_a_write_creates_its_namespace_and_reads_cover_descendants(stash):
    await stash.remember("deep", namespace="Projects/Larkspur/")
    assert [space["slug"] for space in await stash.call("list_namespaces")] == [
        "/",
        "/projects",
        "/projects/larkspur",
    ]
    assert await contents(stash, namespaces="/projects,/projects/larkspur") == ["deep"]
    assert await contents(stash, namespaces="/unknown") == []


async def test_similar_namespace_names_stay_apart(stash):
    for name in ("app_1", "appx1", "app_10", "app_1-b", "app_1/sub"):
        await stash.remember(name, namespace=name)
    assert sorted(await contents(stash, namespaces="/app_1")) == ["app_1", "app_1/sub"]


async def test_a_ref_makes_retries_safe_even_at_the_same_moment(stash):
    ids = await asyncio.gather(*(stash.remember("once", ref="r") for _ in range(8)))
    assert len(set(ids)) == 1
    assert await contents(stash) == ["once"]
    assert await stash.remember("elsewhere", ref="r", namespace="/other") not in ids
    with pytest.raises(ConflictError, match="Use `correct`"):
        await stash.remember("twice", ref="r")


async def test_an_item_may_name_its_own_namespace_and_the_batch_is_still_one(stash):
    items = [{"content": "x", "namespace": "/b", "ref": "r"}, {"content": "y", "ref": "r"}]
    ids = (await stash.call("remember_many", items=items, namespace="/a"))["ids"]
    homes = {episode["id"]: episode["namespace"] for episode in await stash.call("list_episodes")}
    assert [homes[episode_id] for episode_id in ids] == ["/b", "/a"]
    clashing = [{"content": "z", "namespace": "/b"}, {"content": "other", "ref": "r"}]
    with pytest.raises(ConflictError):
        await stash.call("remember_many", items=clashing, namespace="/a")
    assert sorted(await contents(stash)) == ["x", "y"]


async def test_a_batch_is_stored_in_order_or_not_at_all(stash):
    items = [{"content": "a", "ref": "a"}, {"content": "b"}, {"content": "a", "ref": "a"}]
    first, second, again = (await stash.call("remember_many", items=json.dumps(items)))["ids"]
    assert first == again < second
    with pytest.raises(ConflictError):
        await stash.call("remember_many", items=[{"content": "c"}, {"content": "x", "ref": "a"}])
    with pytest.raises(InvalidInputError, match=r"items\[1\].occurred_at: write an ISO 8601"):
        await stash.call(
            "remember_many", items=[{"content": "c"}, {"content": "d", "occurred_at": "soon"}]
        )
    assert await contents(stash) == ["b", "a"]
    assert await stash.call("remember_many", items=[]) == {"ids": []}


async def test_filters_and_paging(stash):
    await stash.remember("january", occurred_at="2024-01-10", speaker="Ada", tags="a, b")
    await stash.remember("march", occurred_at="2024-03-10T23:30:00-02:00", session="s", tags=["a"])
    await stash.remember("may", occurred_at="2024-05-10 08:00", source="cli", namespace="/x")
    assert await contents(stash, limit=1, offset=1, speaker="", session=None) == ["march"]
    assert await contents(stash, since="2024-03-11", until="2024-04-01") == ["march"]
    assert await contents(stash, as_of="2024-02-01") == ["january"]
    assert await contents(stash, tags='["a", "b"]') == ["january"]
    assert await contents(stash, speaker="ada") == ["january"]
    assert await contents(stash, session="s") == ["march"]
    assert await contents(stash, source="cli") == ["may"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"content": "  "}, "content: give some text"),
        ({"content": "x", "namespace": "/a b"}, "namespace: A namespace is a path"),
        ({"content": "x", "namespace": "/a/../b"}, "namespace: A namespace is a path"),
        ({"content": "x", "namespace": "/a" * 17}, "at most 16 segments"),
        ({"content": "x", "namespce": "/a"}, "Did you mean namespace"),
        ({"content": "x", "facts": [{"entity": "a"}]}, r"facts\[0\].property"),
        ({"content": "x", "tags": "[oops"}, "tags: "),
    ],
)
async def test_bad_input_names_the_argument(stash, arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        await stash.call("remember", **arguments)
    assert await contents(stash) == []


async def test_the_size_limit_counts_bytes(stash):
    with pytest.raises(TooLargeError, match="content is over the limit of 1 MB"):
        await stash.remember("é" * (2**19 + 1))


async def test_a_long_result_is_cut_and_says_how_to_go_on(stash):
    await stash.call("remember_many", items=[{"content": "\n" * 30_000 + "x"}] * 3)
    await stash.remember("\n" * 200_000 + "x", namespace="/long", occurred_at="2020-01-01")
    page = await stash.reply("list_episodes")
    assert [len(episode["content"]) for episode in page.result] == [30_001]
    assert "first 1 items: raise offset" in page.notices[0]
    alone = await stash.reply("list_episodes", namespaces="/long")
    assert alone.result[0]["content"].endswith("…")
    assert len(json.dumps(alone.result, default=str)) < 90_000


async def test_a_credential_is_masked_and_the_reply_says_so(stash):
    reply = await stash.call("remember", content="use postgres://svc:FAKEpass123@db.example/app")
    assert "masked" in reply["message"]
    assert await contents(stash) == ["use postgres://svc:[REDACTED]@db.example/app"]


async def test_init_can_be_repeated(stash):
    assert (await stash.call("init"))["namespaces_created"] == [
        "/self",
        "/self/capabilities",
        "/self/limits",
        "/self/preferences",
    ]
    assert await stash.call("init") == {"ok": True, "namespaces_created": []}


async def test_a_context_lasts_until_it_is_cleared_or_expires(stash):
    await stash.call("set_context", namespace="/a", focus="the parser")
    assert (await stash.call("get_context", namespace="/a"))["focus"] == "the parser"
    await stash.call("clear_context", namespace="/a")
    assert await stash.call("get_context", namespace="/a") == {"focus": ""}
    await stash.call("set_context", namespace="/a", focus="briefly", ttl="10ms")
    await asyncio.sleep(0.05)
    assert await stash.call("get_context", namespace="/a") == {"focus": ""}


async def test_the_kept_counts_follow_every_kind_of_change(stash, database_url):
    await stash.remember("Nadia lives in Porto.", occurred_at="2025-01-10")
    moved = await stash.remember("Nadia moved to Ghent.", occurred_at="2025-06-10")
    await stash.remember("The door code is 4411.", expires_at="2999-01-01")
    await drain(stash)
    for operation in ("forget", "restore", "forget", "purge"):
        await stash.call(operation, id=moved)
        by_status = (await stash.call("stats"))["by_status"]
        kept = {(kind, *pair) for kind, counts in by_status.items() for pair in counts.items()}
        counted = "SELECT kind, status, count(*) FROM stash.live GROUP BY 1, 2"
        assert kept == set(execute(database_url, counted))
