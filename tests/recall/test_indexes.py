"""Scopes too large to read whole: full pages, and plans whose cost does not follow the size."""

import asyncio
import json

import numpy as np
import pytest

from stash.domain.records import Kind, NewRecord
from stash.store import namespaces
from stash.store.changes import Actor, changing
from tests.support.in_process import open_stash
from tests.support.postgres import execute, new_database

MANY = 5000
ACTOR = Actor("test", "load")


async def load(stash, path, texts, like=None, kind=Kind.EPISODE):
    """Vectors scattered around that of `like` save embedding thousands of texts."""
    index = stash.runtime.index
    if like:
        (centre,) = (await index.prepare([like]))[0].passages
        noise = np.random.default_rng(0).normal(0, 0.03, (len(texts), 384)).astype(np.float32)
        prepared = [index.deferred(text) for text in texts]
        for each, offset in zip(prepared, noise, strict=True):
            vector = centre.vector + offset
            each.passages[0].vector = vector / np.linalg.norm(vector)
            each.passages[0].tokens = centre.tokens
    else:
        prepared = await index.prepare(texts)
    async with index.database.connect() as connection:
        namespace_id = await namespaces.ensure(connection, path)
    async with changing(index.database, namespace_id, ACTOR) as change:
        ids = await change.add([NewRecord(kind, text) for text in texts])
        if kind is Kind.EPISODE:
            await change.run("episodes.add", episodes=[{"id": id_, "tags": []} for id_ in ids])
        await index.add(change, ids, prepared)
    return namespace_id, ids


@pytest.fixture(scope="module")
def crowded_url(postgres_url):
    """Never analysed, as just after a bulk load."""

    async def fill(url):
        async with open_stash(url) as stash:
            for table in ("records", "episodes", "passages", "vectors", "term_counts"):
                execute(url, f"ALTER TABLE stash.{table} SET (autovacuum_enabled = off)")
            texts = [f"The cache was flushed on host h{n}" for n in range(MANY)]
            await load(stash, "/a", texts, like="The cache was flushed")
            await load(stash, "/b", [f"Lunch number {n} was soup" for n in range(15)])
            await stash.remember("Ilvane adopted a beagle", namespace="/a")
            rare = [{"content": f"Invoice {n} was paid", "tags": ["rare"]} for n in range(12)]
            items = [item | {"occurred_at": "2020-01-01"} for item in rare]
            await stash.call("remember_many", items=items, namespace="/a")

    with new_database(postgres_url) as url:
        asyncio.run(fill(url))
        yield url


@pytest.fixture
async def crowded(crowded_url):
    async with open_stash(crowded_url, pool_size=1) as stash:
        yield stash


def template_of(url):
    return url.partition("?")[0].rpartition("/")[2]


async def rows_read(stash, **arguments):
    async def recall():
        assert len(await stash.call("recall", **arguments)) == 10

    return await rows_read_by(stash, recall)


async def rows_read_by(stash, action):
    """How many rows of Stash's tables and entries of their indexes an action reads."""

    async def total():
        async with stash.runtime.database.connect() as connection:
            await connection.raw.execute("SELECT pg_stat_force_next_flush()")
            return await connection.raw.fetchval(
                "SELECT sum(pg_stat_get_tuples_returned(oid)) FROM pg_class"
                " WHERE relnamespace = 'stash'::regnamespace"
            )

    before = await total()
    await action()
    return await total() - before


async def test_a_small_namespace_gives_a_full_page_beside_a_large_one(crowded):
    hits = await crowded.call("recall", query="The cache was flushed", namespaces="/b")
    assert [hit["namespace"] for hit in hits] == ["/b"] * 10


async def test_a_large_namespace_is_searched_by_word_and_by_meaning(crowded):
    for query, text in {"cache h4321": "h4321", "Who has a dog?": "beagle"}.items():
        assert text in (await crowded.call("recall", query=query, namespaces="/a"))[0]["content"]


@pytest.mark.parametrize("narrow", [{"tags": "rare"}, {"until": "2021-01-01"}])
async def test_a_narrow_filter_on_a_large_namespace_gives_a_full_page(crowded, narrow):
    hits = await crowded.call("recall", query="The cache was flushed", namespaces="/a", **narrow)
    assert ["Invoice" in hit["content"] for hit in hits] == [True] * 10


@pytest.mark.parametrize(
    "arguments",
    [
        {"namespaces": "/b"},
        {"namespaces": "/a"},
        {"namespaces": "/"},
        {"namespaces": "/a", "tags": "rare"},
        {"namespaces": "/a", "until": "2021-01-01"},
    ],
    ids=json.dumps,
)
async def test_no_plan_reads_a_large_table_whole(crowded, arguments):
    assert await rows_read(crowded, query="beagle on h77", **arguments) < MANY / 4


@pytest.mark.parametrize("query", ["recent notes", "what happened today?", "1 January 2020"])
async def test_listing_a_period_reads_little_of_a_large_namespace(crowded, query):
    assert await rows_read(crowded, query=query, namespaces="/a") < MANY / 2


async def test_finding_no_backlog_reads_no_passages(crowded):
    assert await rows_read_by(crowded, crowded.runtime.index.backlog) < 100


async def planned(stash, statement):
    """The plan of a statement as the search functions get it, and how many rows it then reads."""
    lines = []

    async def run():
        async with stash.runtime.database.transaction() as connection:
            await connection.raw.execute("SET LOCAL enable_seqscan = off")
            rows = await connection.raw.fetch(f"EXPLAIN (ANALYZE, VERBOSE) {statement}")
            lines.extend(row[0] for row in rows)

    read = await rows_read_by(stash, run)
    return "\n".join(lines), read


async def test_offset_0_keeps_a_lookup_by_key_from_becoming_a_join(crowded):
    """Without it, a planner that has no statistics takes the namespace for a small one, reads all
    of it, and joins that to the keys."""
    lookup = """
        SELECT r.content FROM unnest(ARRAY(SELECT generate_series(1, 20))) AS wanted (id), LATERAL (
            SELECT content FROM stash.records
            WHERE namespace_id = (SELECT id FROM stash.namespaces WHERE slug = '/a')
              AND id = wanted.id {fence}
        ) AS r"""
    _, fenced = await planned(crowded, lookup.format(fence="OFFSET 0"))
    _, joined = await planned(crowded, lookup.format(fence=""))
    assert fenced < 100 < MANY / 2 < joined


async def test_offset_0_has_an_expression_worked_out_once(crowded):
    """Without it the subquery is merged into its parent, which repeats it for every mention."""
    twice = """
        SELECT distance + 1, distance * 2 FROM (
            SELECT sketch <~> sketch AS distance FROM stash.passages WHERE record_id < 20 {fence}
        ) AS p"""
    fenced, _ = await planned(crowded, twice.format(fence="OFFSET 0"))
    merged, _ = await planned(crowded, twice.format(fence=""))
    assert (fenced.count("<~>"), merged.count("<~>")) == (1, 2)


async def test_is_true_keeps_the_namespace_from_choosing_the_index(crowded):
    """A rare term is found through the index of terms. Were the namespace a plain condition, its
    own index would look as good on a table without statistics, and all of it would be read."""
    rare = "SELECT ctid FROM stash.passages WHERE terms @@ 'h77' AND {condition}"
    inside = "namespace_id = (SELECT id FROM stash.namespaces WHERE slug = '/a')"
    _, hidden = await planned(crowded, rare.format(condition=f"({inside}) IS TRUE"))
    _, plain = await planned(crowded, rare.format(condition=inside))
    assert hidden < 100 < MANY / 2 < plain


async def test_a_full_page_is_left_when_the_nearest_are_hidden(postgres_url, crowded_url):
    with new_database(postgres_url, template_of(crowded_url)) as url:
        execute(url, "UPDATE stash.records SET expires_at = now() WHERE content LIKE '%cache%'")
        async with open_stash(url) as stash:
            hits = await stash.call("recall", query="The cache was flushed", namespaces="/a")
    assert ["cache" in hit["content"] for hit in hits] == [False] * 10


async def test_similar_records_are_of_the_kind_and_namespace_asked_for(stash):
    texts = ["Corwyn lives in Ashby", "Corwyn resides in Ashby", "The kiln is hot"]
    namespace_id, ids = await load(stash, "/a", texts, kind=Kind.PATTERN)
    await load(stash, "/a", texts)
    await load(stash, "/b", texts, kind=Kind.PATTERN)
    async with stash.runtime.database.connect() as connection:
        found = await stash.runtime.index.similar(connection, namespace_id, ids[:1], Kind.PATTERN)
    assert [near.id for near in found[ids[0]]] == ids[1:]


async def test_an_open_write_holds_up_no_other_and_counts_stay_right(stash, database_url):
    index = stash.runtime.index
    namespace_id, first = await load(stash, "/a", ["zephyr plum"])
    async with changing(index.database, namespace_id, ACTOR, lock=False) as change:
        second = await change.add([NewRecord(Kind.EPISODE, "plum zephyr")])
        await index.add(change, second, [index.deferred("plum zephyr")])
        async with asyncio.timeout(30):
            third = await stash.remember("zephyr", namespace="/a")
    counts = "SELECT term, sum(passages) FROM stash.term_counts GROUP BY 1 ORDER BY 1"
    assert execute(database_url, counts) == [("", 3), ("plum", 2), ("zephyr", 3)]

    async with changing(index.database, namespace_id, ACTOR) as change:
        await index.remove(change, first + second)
    execute(database_url, "DELETE FROM stash.records WHERE id = %s", [third])
    for table in ("passages", "vectors", "term_counts"):
        assert execute(database_url, f"TABLE stash.{table}") == []


async def test_later_derived_records_do_not_make_a_search_of_the_past_read_everything(
    postgres_url, crowded_url
):
    with new_database(postgres_url, template_of(crowded_url)) as url:
        async with open_stash(url, pool_size=1) as stash:
            texts = [f"A zebra crossed road {n}" for n in range(200)]
            await load(stash, "/a", texts, like="A zebra", kind=Kind.PATTERN)
            assert await rows_read(stash, query="A zebra", as_of="2021-01-01") < MANY / 2
