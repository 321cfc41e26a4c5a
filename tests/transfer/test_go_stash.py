from pathlib import Path
from tempfile import TemporaryFile

import pytest

from stash.domain.errors import InvalidInputError, UnavailableError
from stash.transfer.go_stash import pack_go_stash
from stash.transfer.progress import silent
from stash.transfer.readers.documents import Upload
from tests.support.consolidation import drain
from tests.support.postgres import execute, url_of
from tests.transfer.helpers import contents, exported, import_path, snapshot, standing


async def import_database(stash, url):
    with TemporaryFile() as file:
        notices = await pack_go_stash(url, file, silent)
        return await import_path(stash, Upload("go", file), namespace="/old"), notices


async def test_a_go_stash_database_arrives_whole(stash, database_url, blank_database_url):
    execute(blank_database_url, Path(__file__).with_name("go_stash.sql").read_text())
    before = snapshot(database_url)
    entry, notices = await import_database(stash, blank_database_url)
    assert notices == [
        "Left out: relationships whose facts are deleted or in another namespace (1)."
    ]
    assert (await drain(stash, "/old/orrin"))["episodes_read"] == 1

    async def listed(operation, *fields, **options):
        rows = await stash.call(operation, namespaces="/old/orrin", **options)
        return {tuple(row[field] for field in fields) for row in rows}

    everything = await exported(stash)
    assert not [word for word in ("ZEPHYR", "A deleted fact", "FAKEpass123") if word in everything]
    assert ("2023-01-10T00:00:00Z",) in await listed("list_episodes", "occurred_at")
    status = await standing(stash, "/old")
    assert (status["kestrel"], status["merlin"]) == ("superseded", "current")
    assert (status["Welsh"], status["Tamil"]) == ("current", "current")
    assert "Orrin is hosted on kestrel" in await contents(stash, "query_facts", as_of="2023-03-01")
    facts = await stash.call("query_facts")
    assert all(fact["episode_ids"] for fact in facts)
    assert {("Queries got faster", "current"), ("Backups are kept offsite", "current")} <= (
        await listed("query_facts", "content", "status")
    )
    assert await listed("list_contradictions", "old_value", "new_value") == {("40 GB", "400 GB")}
    assert {("Orrin", "deployed_to"), ("Brannoch", "maintains")} <= (
        await listed("query_relationships", "from_entity", "relation_type")
    )
    assert await listed("list_causal_links", "effect") == {("Queries got faster",)}
    assert ("Moves make things faster",) in await listed("query_patterns", "content")
    assert await listed("list_hypotheses", "content", status="testing") == {
        ("Merlin has faster disks",)
    }
    [(child_id, parent_id)] = await listed("list_goals", "id", "parent_id", status="completed")
    assert await listed("list_goals", "id", "priority") == {(parent_id, 2)}
    assert await listed("list_failures", "goal_id", "lesson") == {
        (child_id, "Check free space first")
    }
    assert (await stash.call("get_context", namespace="/old/orrin"))["focus"] == "Finish the move"

    again, _ = await import_database(stash, blank_database_url)
    assert again["added"] == 0
    for each in (again, entry):
        await stash.call("rollback", id=each["id"])
    assert snapshot(database_url) == before


async def test_another_database_is_refused_in_words(stash, postgres_url, blank_database_url):
    with pytest.raises(InvalidInputError, match="cannot be read as a Go Stash database"):
        await import_database(stash, blank_database_url)
    with pytest.raises(UnavailableError, match="cannot be reached"):
        await import_database(stash, url_of(postgres_url, "missing"))
