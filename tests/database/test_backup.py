import asyncio
import io
import json
import stat
import subprocess
import zipfile

import pytest

from benchmarks.service import STASH, environment_with, run_cli, running_stash
from stash.database import backup
from stash.domain.errors import ConflictError, InvalidInputError
from tests.support.in_process import open_stash
from tests.support.infrastructure import pgbouncer
from tests.support.load import assert_kept_and_consolidated_once, memory, under_load
from tests.support.postgres import execute, new_database
from tests.support.processes import eventually

STRUCTURE = """
SELECT indexdef FROM pg_indexes WHERE schemaname = 'stash'
UNION ALL
SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint
WHERE connamespace = 'stash'::regnamespace
UNION ALL
SELECT tgname || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal
ORDER BY 1
"""


def saved(url):
    file = io.BytesIO()
    backup.back_up(url, file)
    return file


def rows(file):
    with zipfile.ZipFile(file) as archive:
        tables = [name for name in archive.namelist() if name.endswith(".tsv")]
        return {name: sorted(archive.read(name).splitlines()) for name in tables}


@pytest.fixture
def file(database_url):
    async def fill():
        async with open_stash(database_url) as stash:
            await stash.remember("Tabs\t, \\N, a lone\n\\.\nand 😀 survive.", tags=["a b", '"'])
            await stash.call("create_key", name="agent")

    asyncio.run(fill())
    return saved(database_url)


def test_a_backup_taken_under_load_restores_and_consolidation_carries_on(serve, tmp_path):
    source = serve(consolidation_interval="1s")
    with under_load(source) as load:
        eventually(lambda: source.call("query_facts"))
        promised = dict(load.acknowledged)
        assert source.cli("backup", tmp_path).returncode == 0
    [path] = tmp_path.glob("stash-*.zip")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    home = tmp_path / "restored"
    restore = [*STASH, "backup", "--restore", "-"]
    subprocess.run(restore, input=path.read_bytes(), env=environment_with(home=home), check=True)
    with running_stash(home=home) as restored:
        new = restored.call("remember", **memory(9000))["id"]
        assert new > max(promised.values())
        assert_kept_and_consolidated_once(restored, promised | {"svc9000": new})
        hits = restored.call("recall", query="Which port does svc3 use?")
        assert hits[0]["episode_ids"] == [promised["svc3"]]


def test_rows_and_schema_come_back_exactly(file, database_url, blank_database_url):
    backup.restore(blank_database_url, file)
    assert rows(saved(blank_database_url)) == rows(file)
    assert execute(blank_database_url, STRUCTURE) == execute(database_url, STRUCTURE)


def test_both_ways_pass_through_pgbouncer(file, postgres):
    with new_database(postgres.url, "template0") as direct, pgbouncer(postgres, direct) as url:
        execute(direct, "CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
        backup.restore(url, file)
        assert rows(saved(url)) == rows(file)


def test_a_database_in_use_is_never_overwritten(file, database_url):
    with pytest.raises(ConflictError, match="already holds"):
        backup.restore(database_url, file)


def test_a_damaged_backup_restores_nothing(file, blank_database_url):
    with zipfile.ZipFile(file) as archive:
        vectors = archive.getinfo("vectors.tsv")
    flipped = bytearray(file.getvalue())
    flipped[vectors.header_offset + vectors.compress_size // 2] ^= 1
    for damaged in (flipped, file.getvalue()[:-100], b"not a backup"):
        with pytest.raises(InvalidInputError, match="damaged"):
            backup.restore(blank_database_url, io.BytesIO(damaged))
    assert execute(blank_database_url, "SELECT to_regnamespace('stash')") == [(None,)]


def test_a_backup_from_a_newer_stash_is_refused(file, blank_database_url):
    newer = io.BytesIO()
    with zipfile.ZipFile(file) as archive, zipfile.ZipFile(newer, "w") as copy:
        manifest = json.loads(archive.read("manifest.json"))
        copy.writestr("manifest.json", json.dumps(manifest | {"revision": "9999"}))
    with pytest.raises(InvalidInputError, match="Upgrade Stash"):
        backup.restore(blank_database_url, newer)


def test_forgetting_the_restore_flag_does_not_destroy_the_backup(tmp_path):
    path = tmp_path / "good.zip"
    path.write_bytes(b"precious")
    assert "--restore" in run_cli("backup", path).stderr
    assert path.read_bytes() == b"precious"


def test_a_wrong_home_does_not_yield_an_empty_backup(tmp_path):
    refused = run_cli("backup", tmp_path / "new.zip")
    assert refused.returncode == 1
    assert "no database" in refused.stderr
    assert not list(tmp_path.iterdir())
