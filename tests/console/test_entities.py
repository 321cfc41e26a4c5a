from tests.support.beliefs import execute, fact_with, learn
from tests.support.consolidation import contents, drain

KEYS = ("entity", "property", "value")


async def state(stash, *triples, **arguments):
    """Facts with exactly these subjects and objects."""
    items = [
        {"content": " ".join(triple), "facts": [dict(zip(KEYS, triple, strict=True))]}
        for triple in triples
    ]
    await stash.call("remember_many", items=items, **arguments)
    await drain(stash)


async def names(stash, **arguments):
    return [entity["name"] for entity in await stash.call("list_entities", **arguments)]


async def test_an_entity_is_found_without_accents_and_by_the_start_of_its_words(stash):
    await learn(stash, "José Álvarez maintains Harbour", "Harbour uses PostgreSQL", "Jo uses Kafka")
    for asked in ("jose alvarez", "ÁLVAREZ", "alv jos"):
        assert await names(stash, name=asked) == ["José Álvarez"]
    assert await names(stash, name="Postgres") == ["PostgreSQL"]
    assert await names(stash, name="Harbours") == ["Harbour"]
    assert await names(stash, name="jo") == ["Jo", "José Álvarez"]
    for asked in ("nobody", "'", "a & !b:*", "\\", "\u0301"):
        assert await names(stash, name=asked) == []
    [fact] = await stash.call("query_facts", entity="jose alvarez")
    assert fact["entity"] == "José Álvarez"
    assert await stash.call("query_facts", entity="jos") == []

    await stash.call("forget", id=fact["id"])
    assert await names(stash, name="jose") == []


async def test_mentions_are_the_facts_that_name_it_in_any_place(stash):
    naming = [
        "Priya maintains the payments service",
        "The payments service uses Stripe",
        "Tomas keeps a runbook for the payments service",
    ]
    await learn(stash, *naming, *(f"Service {n} sends payments to Bank{n}" for n in "BCDEFGHJ"))
    found = await contents(stash, "list_mentions", entity="Payments Service")
    assert [text.rstrip(".") for text in found] == naming
    pages = [
        await stash.call("list_mentions", entity="payments service", limit=1, offset=offset)
        for offset in range(4)
    ]
    assert sorted(fact["content"] for page in pages for fact in page) == found
    assert await contents(stash, "list_mentions", entity="Stripe") == [found[1]]
    assert await contents(stash, "list_mentions", entity="'\\ !") == []


async def test_a_large_community_is_counted_whole_and_leaves_nothing_when_erased(stash):
    pupils = [f"Pupil{letter}{other}" for letter in "abcde" for other in "abcdefgh"]
    await state(stash, *((pupil, "trusts", "Ada") for pupil in pupils), namespace="/school")
    [community] = (await stash.call("query_graph"))["communities"]
    assert (community["size"], community["entities"][0]) == (41, "Ada")
    assert await names(stash, community=community["id"]) == ["Ada", *pupils]
    assert await names(stash.as_tenant("/other"), community=community["id"]) == []

    await stash.call("purge", id=(await fact_with(stash, "Pupileh"))["id"])
    assert (await stash.call("query_graph"))["communities"][0]["size"] == 40
    await stash.call("purge", namespace="/school")
    assert await execute(stash, "TABLE stash.communities") == []


async def test_a_preview_says_who_said_it_and_whether_it_was_ruled_out(stash):
    await stash.remember("Hello. The Vantry quota is 40 GB.", speaker="Ines")
    await stash.remember("The Vantry quota is 400 GB.", role="user")
    await drain(stash)
    [clash] = await stash.call("list_contradictions")
    ends = [clash["old_fact_id"], clash["new_fact_id"]]

    async def previews(*keys):
        found = await stash.call("list_previews", ids=[*ends, 2**40])
        return [tuple(preview[key] for key in keys) for preview in found]

    assert await previews("said_by", "quote", "status") == [
        ("Ines", "The Vantry quota is 40 GB.", "disputed"),
        ("user", "The Vantry quota is 400 GB.", "disputed"),
    ]
    await stash.call("resolve_contradiction", id=clash["id"], resolution="new_value_correct")
    assert await previews("status") == [("ruled_out",), ("current",)]


async def test_the_graph_never_gives_an_outdated_value_as_current(stash):
    old, _ = await learn(
        stash, ("2024-01-01", "Larkspur uses Redis"), ("2024-01-01", "Noor keeps bees")
    )
    redis, bees = [(await fact_with(stash, word))["id"] for word in ("Redis", "bees")]
    await stash.call("create_causal_link", cause_id=redis, effect_id=bees)
    await stash.remember("We have no cache any more.", replaces=[old])
    [update] = await stash.call("list_updates", status="all")

    async def shown():
        graph = await stash.call("query_graph")
        near = await stash.call("query_graph", entity="Larkspur")
        edges = [*graph["relationships"], *near["relationships"]]
        [link] = await stash.call("list_causal_links")
        return [edge["status"] for edge in edges if edge["to_entity"] == "Redis"], link[
            "cause_status"
        ]

    assert await shown() == ([], "superseded")
    await stash.call("resolve_update", id=update["id"], resolution="open")
    await drain(stash)
    assert await shown() == (["possibly_outdated"] * 2, "possibly_outdated")
    assert "Redis (possibly outdated)." in str(await stash.call("query_graph"))
    [episode] = await stash.call("list_previews", ids=update["old_id"])
    assert episode["outdated"] == [{"text": "Larkspur uses Redis", "status": "possibly_outdated"}]
