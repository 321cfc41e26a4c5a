"""What the tests of imports share."""

import json
from hashlib import sha256

from stash.operations.transfer import ImportFile, import_files, performing
from stash.transfer.progress import silent
from tests.support.consolidation import drain
from tests.support.postgres import execute

# The audit log, the ledger and the worker's own state rightly remember that an import happened.
_REMEMBERING = """history imports arrivals log leases checkpoints tallies daily_calls workers
alembic_version"""


async def import_path(stash, *paths, progress=silent, **options):
    with performing(stash.runtime, stash.caller, "import_pack") as call:
        return await import_files(call, paths, ImportFile(**options), progress)


async def exported(stash, namespaces="/", **options):
    return (await stash.call("export_pack", namespaces=namespaces, **options))["pack"]


async def contents(stash, operation, namespaces="/", **options):
    rows = await stash.call(operation, namespaces=namespaces, **options)
    return sorted(row["content"] for row in rows)


async def standing(stash, namespaces):
    """The status of each fact, by its value."""
    facts = await stash.call("query_facts", namespaces=namespaces, include_history=True)
    return {fact["value"]: fact["status"] for fact in facts}


async def learn(stash, namespace, *dated_texts):
    for day, text in dated_texts:
        await stash.remember(text, namespace=namespace, occurred_at=day)
    await drain(stash)


def table_names(url):
    listed = execute(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'stash'")
    return {name for (name,) in listed}


def snapshot(url):
    """Every row that is memory, by table."""
    counts = "(SELECT namespace_id, term, sum(passages) FROM stash.term_counts GROUP BY 1, 2)"
    kept = """(SELECT namespace_id, kind, status, sum(records) FROM stash.record_counts
               GROUP BY 1, 2, 3 HAVING sum(records) <> 0)"""
    tables = {name: f"stash.{name}" for name in table_names(url) - set(_REMEMBERING.split())}
    return {
        name: sorted(row for (row,) in execute(url, f"SELECT t::text FROM {table} t"))
        for name, table in (tables | {"term_counts": counts, "record_counts": kept}).items()
    }


def lines_of(pack):
    return [json.loads(line) for line in pack.split("\n") if line]


def resealed(lines):
    """A pack of these lines, with the hash that they now have."""
    body = "".join(json.dumps(line) + "\n" for line in lines[:-1])
    return body + json.dumps({**lines[-1], "sha256": sha256(body.encode()).hexdigest()})


async def fill(stash, namespace):
    """A namespace with a record of every kind."""
    here = {"namespace": namespace}
    await stash.call("create_namespace", slug=namespace, name="Orrin", description="Its team")
    await stash.call("set_context", focus="Finish the move", **here)
    goal = await stash.call("create_goal", content="Migrate the Orrin database to merlin", **here)
    await stash.call("create_goal", content="Copy the data", parent_id=goal["id"], **here)
    failure = {"content": "The copy stalled", "reason": "No disk space", "lesson": "Check space"}
    for _ in range(3):
        await stash.call("create_failure", goal_id=goal["id"], **failure, **here)
    texts = [
        "The Orrin database runs on kestrel.",
        "We migrated the Orrin database to merlin.",
        "The Vantry quota is 40 GB.",
        "The Vantry quota is 400 GB.",
        "Tessaly owns billing.",
        "The deploy failed because the disk was full.",
    ]
    for month, text in enumerate(texts, 1):
        said = {"occurred_at": f"2024-{month:02}-01", "speaker": "Odalys", "tags": "ops"}
        await stash.remember(text, session="handover", ref=f"r{month}", **said, **here)
    unfounded = [{"entity": "Odalys", "property": "keeps", "value": "bees"}]
    await stash.remember("ok, carry on", facts=unfounded, **here)
    mistaken = await stash.remember("Brannoch lives in Asby.", **here)
    await stash.call("correct", id=mistaken, content="Brannoch lives in Ashby.")
    outdated = await stash.remember("Hive notes: two frames so far.", **here)
    await stash.remember("Counted again, five frames.", replaces=outdated, pinned=True, **here)
    await drain(stash)
    facts = {f["value"]: f["id"] for f in await stash.call("query_facts", namespaces=namespace)}
    await stash.call(
        "link_facts", source_id=facts["merlin"], target_id=facts["Ashby"], relation="related"
    )
    for content in ("Merlin has faster disks", "Corwyn speaks Welsh"):
        plan = {"verification_plan": "Ask", "source_fact_ids": [facts["merlin"]]}
        hypothesis = await stash.call("create_hypothesis", content=content, **plan, **here)
    await stash.call("confirm_hypothesis", id=hypothesis["id"])
    await drain(stash)
