from pathlib import Path

import pytest

from stash.domain.access import Scope
from stash.domain.errors import ForbiddenError, InvalidInputError, TooLargeError
from stash.domain.records import Kind
from stash.store.kinds import KINDS
from stash.transfer.packs import format as pack_format
from tests.support.consolidation import drain
from tests.support.in_process import open_stash
from tests.support.postgres import execute
from tests.transfer.helpers import (
    contents,
    exported,
    fill,
    import_path,
    learn,
    lines_of,
    resealed,
    snapshot,
    standing,
)

OLD, NEW = ("2024-01-01", "Corwyn lives in Ashby."), ("2024-06-01", "Corwyn moved to Dunmere.")
BILLING = ("2024-03-01", "Tessaly owns billing.")


def portable(pack):
    """A pack's records with keys in place of ids, and without what says they were imported."""
    records = [line for line in lines_of(pack) if "key" in line]
    for record in records:
        if record["type"] == "standing":
            # It waits for its vector, which does not travel.
            record.pop("waiting", None)
    keys = {record["id"]: record["key"] for record in records}

    def renamed(value):
        if isinstance(value, list):
            return sorted(map(renamed, value), key=str)
        if isinstance(value, dict):
            return {
                name: keys[item] if name.endswith(("id", "_by")) else renamed(item)
                for name, item in value.items()
                if name not in ("history", "policy") and item is not None
            }
        return value

    return {record["key"]: renamed(record) for record in records}


async def test_everything_arrives_as_it_left_and_the_worker_doubles_nothing(stash, database_url):
    await fill(stash, "/team/orrin")
    pack, before = await exported(stash, "/team"), snapshot(database_url)
    assert {record["type"] for record in portable(pack).values()} == set(Kind)

    entry = await stash.call("import_pack", pack=pack, namespace="/copy")
    assert (entry["added"], entry["conflicts"]) == (len(portable(pack)), 0)
    assert portable(await exported(stash, "/copy")) == portable(pack)
    assert (await stash.call("get_context", namespace="/copy/orrin"))["focus"] == "Finish the move"
    assert (await stash.call("list_namespaces", namespaces="/copy/orrin"))[0]["name"] == "Orrin"
    hits = await stash.call("recall", query="Who owns billing?", namespaces="/copy")
    assert "Tessaly" in hits[0]["content"]

    assert (await drain(stash, "/copy/orrin"))["episodes_read"] == 0
    copy = await exported(stash, "/copy")
    assert portable(copy) == portable(pack)
    for again, namespace in ((pack, "/copy"), (pack, None), (copy, "/team")):
        assert (await stash.call("import_pack", pack=again, namespace=namespace))["added"] == 0

    for later in await stash.call("list_imports"):
        await stash.call("rollback", id=later["id"])
    assert snapshot(database_url) == before


async def test_what_was_not_yet_consolidated_is_consolidated_where_it_arrives(stash):
    await stash.remember(BILLING[1], namespace="/a")
    await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    await drain(stash)
    assert await standing(stash, "/b") == await standing(stash, "/a") != {}
    await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    assert len(await stash.call("query_facts", namespaces="/b")) == 1


async def test_a_change_that_no_judge_agreed_to_is_no_change_where_it_arrives(database_url):
    async with open_stash(database_url, local_judge=False) as stash:
        await learn(stash, "/a", OLD, NEW)
        await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
        await drain(stash)
        assert await standing(stash, "/b") == {"Ashby": "current", "Dunmere": "current"}


async def test_a_later_pack_brings_only_what_is_new(stash):
    await learn(stash, "/a", BILLING)
    await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    await learn(stash, "/a", ("2024-05-01", BILLING[1]))
    entry = await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    [there], [here] = [await stash.call("query_facts", namespaces=path) for path in ("/a", "/b")]
    assert (entry["kinds"]["episode"], "fact" in entry["kinds"]) == (1, False)
    assert (here["confidence"], len(here["episode_ids"])) == (there["confidence"], 2)


async def test_a_skill_pack_has_the_knowledge_alone(stash):
    await fill(stash, "/a")
    pack = await exported(stash, "/a", knowledge_only=True)
    assert not {"episode", "goal", "summary", "claim"} & {
        line.get("type") for line in lines_of(pack)
    }
    assert not [word for word in ("handover", '"quote"', "Finish the move", "Asby") if word in pack]
    entry = await stash.call("import_pack", pack=pack, namespace="/b")
    await drain(stash)
    for operation in ("query_facts", "list_failures", "query_patterns"):
        assert (
            await contents(stash, operation, "/b") == await contents(stash, operation, "/a") != []
        )
    facts = await stash.call("query_facts", namespaces="/b")
    assert all(len(fact["episode_ids"]) == 1 for fact in facts)
    again = await stash.call("import_pack", pack=pack, namespace="/b")
    assert again["added"] == 0
    await stash.call("rollback", id=again["id"])
    await stash.call("rollback", id=entry["id"])
    assert await stash.call("list_namespaces", namespaces="/b") == []


@pytest.mark.parametrize("trusted", [False, True])
@pytest.mark.parametrize(
    ("theirs", "ours", "knowledge_only"), [(NEW, OLD, False), (OLD, NEW, True)]
)
async def test_a_conflict_is_a_question_unless_the_pack_is_trusted(
    stash, database_url, theirs, ours, trusted, knowledge_only
):
    await learn(stash, "/theirs", theirs, ("2024-04-01", BILLING[1]))
    await learn(stash, "/ours", ours, BILLING)
    before = snapshot(database_url)
    pack = await exported(stash, "/theirs", knowledge_only=knowledge_only)
    entry = await stash.call("import_pack", pack=pack, namespace="/ours", trusted=trusted)
    await drain(stash)

    status = await standing(stash, "/ours")
    their_town, our_town = (text.split()[-1].rstrip(".") for _, text in (theirs, ours))
    expected = ("current", "superseded") if trusted else ("disputed", "disputed")
    assert (status[their_town], status[our_town]) == expected
    questions = await stash.call("list_contradictions", namespaces="/ours")
    assert len(questions) == entry["conflicts"] == (0 if trusted else 1)
    [billing] = await stash.call("query_facts", namespaces="/ours", entity="Tessaly")
    assert len(billing["episode_ids"]) == 2
    again = await stash.call("import_pack", pack=pack, namespace="/ours", trusted=trusted)
    assert again["added"] == 0
    onward = await stash.call("import_pack", pack=await exported(stash, "/ours"), namespace="/next")
    assert await standing(stash, "/next") == status

    for undone in (onward, again, entry):
        await stash.call("rollback", id=undone["id"])
    await drain(stash)
    assert snapshot(database_url) == before


@pytest.mark.parametrize(("trusted", "status"), [(False, "possible"), (True, "confirmed")])
async def test_only_a_trusted_pack_outdates_a_local_statement(stash, trusted, status):
    old = await stash.remember("Hive notes: two frames so far.", namespace="/a")
    await stash.call("import_pack", pack=await exported(stash, "/a"), namespace="/b")
    await stash.remember("Counted again, five frames.", replaces=old, pinned=True, namespace="/a")
    pack = await exported(stash, "/a")
    await stash.call("import_pack", pack=pack, namespace="/b", trusted=trusted)
    [update] = await stash.call("list_updates", namespaces="/b", status="all")
    assert (update["status"], update["old_quote"]) == (status, "Hive notes: two frames so far.")
    assert "five frames" in (await stash.call("profile", namespaces="/b"))["text"]


async def test_nothing_forgotten_leaves_or_comes_back(stash):
    secret = "The vault phrase is ZEPHYR-PLUM."
    await learn(stash, "/a", ("2024-01-01", f"{BILLING[1]} {secret}"), OLD)
    earlier = await exported(stash, "/a")
    for hit in await stash.call("query_facts"):
        if "ZEPHYR" in hit["content"]:
            await stash.call("forget", id=hit["id"])
    await stash.call("forget", id=(await stash.call("list_episodes"))[0]["id"])
    await stash.call("import_pack", pack=earlier)
    for knowledge_only in (False, True):
        pack = await exported(stash, "/a", knowledge_only=knowledge_only)
        assert ("Tessaly" in pack, "ZEPHYR" in pack, "Ashby" in pack) == (True, False, False)
        assert (await stash.call("import_pack", pack=pack, namespace="/b", dry_run=True))["added"]


async def test_a_pack_is_verified_before_anything_is_written(stash, database_url):
    await learn(stash, "/a", BILLING)
    pack, before = await exported(stash, "/a"), snapshot(database_url)

    def changed(kind, **fields):
        lines = lines_of(pack)
        next(line for line in lines if line.get("type") == kind).update(fields)
        return resealed(lines)

    [fact] = [line for line in lines_of(pack) if line.get("type") == "fact"]
    damaged = {
        "does not match its hash": pack.replace("Tessaly", "Mallory"),
        "is incomplete": pack[: pack.index('{"type":"end"')],
        "format version 3.*Upgrade": changed(None, version=3),
        "last line counts": changed("end", records=1),
        "line 2: A namespace is a path": changed("namespace", path="/../other"),
        "line 3: the status of a": changed("episode", status="boiling"),
        "line 3: content is over the limit": changed("episode", content="x" * 1_100_000),
        "line 4: confidence": changed("fact", confidence=7),
        "line 4: its namespace has no episode": changed(
            "fact", sources=[{**fact["sources"][0], "source_id": fact["id"]}]
        ),
    }
    for message, text in damaged.items():
        with pytest.raises((InvalidInputError, TooLargeError), match=message):
            await stash.call("import_pack", pack=text, namespace="/b")
    assert snapshot(database_url) == before

    leaky = changed("episode", content="Tessaly owns billing. postgres://a:FAKEpass123@db.example")
    await stash.call("import_pack", pack="\ufeff" + leaky.replace("\n", "\r\n"), namespace="/b")
    [content] = await contents(stash, "list_episodes", "/b")
    assert "FAKEpass123" not in content


async def test_a_key_exports_and_imports_within_its_namespace(stash):
    ash, birch = stash.as_tenant("/ash"), stash.as_tenant("/birch")
    await ash.remember("Of the ash", namespace="/notes")
    await birch.remember("Of the birch")
    reader = stash.as_tenant("/ash", Scope.READ)
    pack = await exported(reader)
    assert ("birch" in pack, "/ash" in pack) == (False, False)
    assert (await reader.call("export_pack", namespaces="/birch"))["records"] == 0
    with pytest.raises(ForbiddenError):
        await stash.as_tenant("/ash", Scope.WRITE).call("import_pack", pack=pack)
    await birch.call("import_pack", pack=await exported(stash, "/ash/notes"))
    assert await contents(stash, "list_episodes", "/birch/ash/notes") == ["Of the ash"]


async def test_a_pack_of_the_first_format_version_still_imports(stash):
    entry = await import_path(stash, Path(__file__).with_name("pack_version_1.jsonl"))
    assert set(entry["kinds"]) == set(Kind) - {Kind.UPDATE, Kind.STANDING}
    status = await standing(stash, "/team/orrin")
    assert [status[value] for value in ("kestrel", "merlin", "40 GB")] == [
        "superseded",
        "current",
        "disputed",
    ]


CARRIED = {
    **{details.table: details for details in KINDS.values() if details.table},
    **dict.fromkeys(("records", "versions", "themes", "open_sessions"), pack_format.Record),
    "namespaces": pack_format.Namespace,
    "contexts": pack_format.Context,
    "sources": pack_format.Citation,
    "evidence": pack_format.Evidence,
    "strengths": pack_format.Strength,
    "history": pack_format.Event,
}
NOT_CARRIED = {
    "given by a line's place or type": """records.kind namespaces.slug sources.record_id
        evidence.fact_id evidence.episode_id history.record_id history.position""",
    "rebuilt by the import": """episodes.ref_digest facts.entity_key facts.strain
        relationships.from_key relationships.to_key evidence.adopted_at namespaces.created_at
        namespaces.spelling namespaces.in_any_case
        contexts.updated_at topics passages term_counts record_counts reindex_queue""",
    "rebuilt by the worker": """standing.embedding standing.sketch standing.is_repeated vectors
        links.similarity memberships communities""",
    "carried as `waiting` and `queued`": "arrivals log retries queue",
    "forgotten": """records.forgotten_at records.forgotten_with sources.withheld_for
        sources.withheld_quote redactions cuts tombstones""",
    "about one installation": """keys imports imported leases checkpoints tallies daily_calls
        workers console_sessions console_forms alembic_version
        oauth_clients oauth_grants oauth_tokens""",
}


def test_a_pack_carries_every_kind_and_column_or_says_why_not(database_url):
    assert set(KINDS) == set(Kind)
    columns = execute(
        database_url,
        """SELECT table_name, column_name FROM information_schema.columns
           JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name)
           WHERE table_schema = 'stash' AND column_name NOT IN ('namespace_id', 'id')""",
    )
    declared = {name for names in NOT_CARRIED.values() for name in names.split()}
    lost = [
        f"{table}.{column}"
        for table, column in columns
        if not declared & {table, f"{table}.{column}"}
        and not (table in CARRIED and column in CARRIED[table].model_fields)
    ]
    assert sorted(lost) == []
