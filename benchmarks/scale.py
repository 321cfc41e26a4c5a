"""Recall's latency as memories grow, and how far the indexes agree with an exact search.

    python -m benchmarks.scale FILE [--memories 100000] [--crowd 1000000]

FILE is LoCoMo's. Each memory joins two of its sentences drawn at random, and the queries are its
questions. Latency is the median over MCP SSE.
"""

import argparse
import asyncio
import random
import re
import statistics
import time
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from benchmarks import datasets
from benchmarks.service import running_stash
from stash.recall.search import Options, search
from stash.runtime import open_runtime
from stash.settings import Settings
from stash.store import namespaces

SMALL = 500
PART = 100
QUERIES = 200
COMPARED = 50
TIE = 0.001
TURNS_A_SESSION = 20

# Copies of a namespace's index, under new ids. Embedding a million texts would take an hour.
COPY = """
WITH ns AS (INSERT INTO stash.namespaces (slug) VALUES ($2) RETURNING id),
old AS (
    SELECT *, nextval('stash.ids') AS new_id FROM stash.records
    WHERE namespace_id = $1 AND id BETWEEN $3 AND $4
), records AS (
    INSERT INTO stash.records (namespace_id, id, occurred_at, kind, status, origin, content)
    SELECT ns.id, new_id, occurred_at, kind, status, origin, content FROM old, ns
), passages AS (
    INSERT INTO stash.passages (namespace_id, record_id, occurred_at, thread, start, length, traits,
                                sketch, terms, voice, space)
    SELECT ns.id, new_id, p.occurred_at, thread # ns.id, start, length, traits, sketch,
           ts_delete(terms, ' namespace ' || $1)
               || array_to_tsvector(ARRAY[' namespace ' || ns.id]),
           voice, space
    FROM ns, old, LATERAL (
        SELECT * FROM stash.passages WHERE (namespace_id, record_id) = ($1, old.id) OFFSET 0
    ) AS p
)
INSERT INTO stash.vectors (namespace_id, record_id, start, embedding, tokens)
SELECT ns.id, new_id, start, embedding, tokens
FROM ns, old, LATERAL (
    SELECT * FROM stash.vectors WHERE (namespace_id, record_id) = ($1, old.id) OFFSET 0
) AS v
"""
# Building these afterwards is several times quicker than keeping them up to date.
SLOW_INDEXES = ("stash.passages_by_term", "stash.passages_by_sketch")


def memories(conversations):
    """Endless distinct items for `remember`, the same in every run."""
    chance = random.Random(0)
    turns = [turn for conversation in conversations for turn in conversation.turns]
    speakers = sorted({turn.speaker for turn in turns})
    texts = (turn.content.partition(": ")[2] for turn in turns)
    sentences = sorted({part for text in texts for part in re.split(r"(?<=[.!?]) ", text)})
    seen = set()
    while True:
        speaker = chance.choice(speakers)
        content = f"{speaker}: {' '.join(chance.sample(sentences, 2))}"
        if content not in seen:
            at = datetime(2022, 1, 1, tzinfo=UTC) + timedelta(minutes=10 * len(seen))
            session = str(len(seen) // TURNS_A_SESSION)
            seen.add(content)
            yield datasets.Turn(str(len(seen)), content, at, speaker, session).item()


def load(service, items, namespace, count):
    ids = []
    for done in range(0, count, 1000):
        batch = list(islice(items, min(1000, count - done)))
        ids += service.call("remember_many", items=batch, namespace=namespace)["ids"]
    return ids


async def latency(service, namespace, queries):
    times = []
    async with service.mcp() as tools:
        for query in queries[:20] + queries:
            began = time.perf_counter()
            await tools.call("recall", query=query, namespaces=namespace)
            times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times[-len(queries) :])


async def agreement(runtime, namespace, queries):
    """The share of hits in an exact search's top ten, and of those that score as its tenth does.

    The second is the usual measure for nearest neighbours: it does not count a tie as a miss.
    """
    async with runtime.database.connect() as connection:
        scope = await namespaces.covered(connection, [namespace])
    same, as_good = [], []
    for query in queries:
        exact = (await search(runtime.index, scope, query, Options(exact=True))).hits
        for hit in (await search(runtime.index, scope, query, Options())).hits:
            same.append(hit["id"] in {each["id"] for each in exact})
            as_good.append(hit["score"] >= exact[-1]["score"] - TIE)
    return f"{statistics.mean(same):.1%} | {statistics.mean(as_good):.1%}"


async def copy(runtime, parts):
    """Make each named namespace from a run of the large one's records."""
    async with runtime.database.connect() as connection:
        large, raw = await namespaces.find(connection, "/large"), connection.raw
        definition = "SELECT pg_get_indexdef($1::text::regclass)"
        indexes = [await raw.fetchval(definition, name) for name in SLOW_INDEXES]
        await raw.execute(f"DROP INDEX {', '.join(SLOW_INDEXES)}")
        for path, ids in parts.items():
            await raw.execute(COPY, large, path, ids[0], ids[-1])
        await raw.execute(";".join(["SET LOCAL maintenance_work_mem = '1GB'", *indexes]))
        await raw.execute("VACUUM ANALYZE")


async def run(conversations, size, total, home):
    questions = [question.text for each in conversations for question in each.questions]
    queries = random.Random(0).sample(questions, min(QUERIES, len(questions)))
    print("| Searched | In the database | p50, ms | Against 500 | Exact top ten | With ties |")
    print("|---|---|---|---|---|---|")
    baseline = None

    async def row(label, stored, namespace):
        nonlocal baseline
        p50 = await latency(service, namespace, queries)
        baseline = baseline or p50
        shared = await agreement(runtime, namespace, queries[:COMPARED])
        timing = f"{p50:.1f} | {p50 / baseline:.2f}x"
        print(f"| {label} | {stored:,} | {timing} | {shared} |", flush=True)

    with running_stash("--no-worker", home=home) as service:
        async with open_runtime(Settings(home=service.environment["STASH_HOME"])) as runtime:
            load(service, memories(conversations), "/small", SMALL)
            await row(SMALL, SMALL, "/small")
            ids = load(service, memories(conversations), "/large", size)
            await row(f"{size:,} in one namespace", size + SMALL, "/large")
            parts = {f"/parts/{at}": ids[at : at + PART] for at in range(0, size, PART)}
            await copy(runtime, parts)
            await row(f"{size:,} in {len(parts):,} namespaces", 2 * size + SMALL, "/parts")
            if copies := {f"/copy-{number}": ids for number in range(2, total // size)}:
                await copy(runtime, copies)
                await row(SMALL, (len(copies) + 2) * size + SMALL, "/small")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, metavar="FILE")
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--crowd", type=int, default=1_000_000)
    parser.add_argument("--home", help="a new folder in which to keep the database")
    arguments = parser.parse_args()
    conversations = datasets.locomo(arguments.locomo)
    asyncio.run(run(conversations, arguments.memories, arguments.crowd, arguments.home))


if __name__ == "__main__":
    main()
