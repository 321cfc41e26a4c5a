"""What release 0.1 wrote opens whole. `released/write.py` says how the fixtures were made."""

import asyncio
import gzip
import json
import re
from pathlib import Path

import pytest

from stash.database import backup
from stash.database.setup import migrate
from tests.support.consolidation import drain
from tests.support.in_process import open_stash
from tests.support.postgres import execute
from tests.transfer.helpers import contents, exported, import_path, lines_of, standing

RELEASED = Path(__file__).with_name("released")
ANSWERS = json.loads(gzip.decompress((RELEASED / "answers.json.gz").read_bytes()))


def migrate_the_database(url):
    dump = gzip.decompress((RELEASED / "database.sql.gz").read_bytes()).decode()
    # Lines that start with a backslash are commands for psql.
    execute(url, re.sub(r"(?m)^\\.*", "", dump))
    migrate(url)


def restore_the_backup(url):
    with (RELEASED / "backup.zip").open("rb") as file:
        backup.restore(url, file)


def as_then(now, then):
    """Today's answer without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


@pytest.mark.parametrize("upgrade", [migrate_the_database, restore_the_backup])
async def test_a_released_database_answers_as_it_did_and_carries_on(
    blank_database_url, upgrade, tmp_path
):
    await asyncio.to_thread(upgrade, blank_database_url)
    async with open_stash(blank_database_url) as stash:
        for operation, then in ANSWERS["lists"].items():
            assert as_then(await stash.call(operation), then) == then != [], operation
        for then in ANSWERS["explained"]:
            assert as_then(await stash.call("explain", id=then["id"]), then) == then
        assert "OTTER" not in await exported(stash)
        for forgotten in ANSWERS["forgotten"]:
            await stash.call("restore", id=forgotten)
        hits = await stash.call("recall", query="What is the locker code?")
        assert "OTTER-4419" in hits[0]["content"]

        before = await standing(stash, "/")
        await drain(stash)
        assert await standing(stash, "/") == before | {"Vela": "current"}
        assert [before[value] for value in ("Leeds", "Ghent")] == ["superseded", "current"]
        # Notes had no titles then.
        (tmp_path / "Hive.md").write_text("The hive swarmed in May.")
        assert (await import_path(stash, tmp_path / "Hive.md", namespace="/people"))["added"] == 0

        await stash.call("purge", id=ANSWERS["forgotten"][0])
        pack = await exported(stash)
        assert ("OTTER" in pack, "Ilse lives in Leeds." in pack) == (False, True)
        assert (await stash.call("import_pack", pack=pack, namespace="/b", dry_run=True))["added"]


async def test_a_released_pack_arrives_whole(stash):
    def records(pack):
        fields = ("type", "content", "status", "confidence", "occurred_at", "valid_until")
        lines = (line for line in lines_of(pack) if "key" in line)
        return {
            line["key"]: [*map(line.get, fields), len(line.get("sources", ()))] for line in lines
        }

    await stash.call("import_pack", pack=ANSWERS["pack"])
    assert records(await exported(stash)) == records(ANSWERS["pack"])
    await drain(stash)
    then = [fact["content"] for fact in ANSWERS["lists"]["query_facts"]]
    assert await contents(stash, "query_facts") == sorted([*then, "Piet works at Vela."])
