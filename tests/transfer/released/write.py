"""Writes the fixtures in a folder. Run it in a checkout of release 0.1, with that one's Stash:

PYTHONPATH=. python path/to/write.py FOLDER
"""

import asyncio
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from stash.store.local.binaries import installed_binaries
from stash.store.local.sharing import local_server
from stash.store.setup import migrate

from stash.home import cache_folder
from stash.store import backup
from tests.support.consolidation import drain
from tests.support.in_process import open_stash
from tests.transfer.helpers import exported, fill, import_path

LISTS = """list_episodes query_facts list_contradictions list_goals list_failures list_hypotheses
query_patterns query_relationships list_causal_links list_namespaces list_imports"""


async def write(url, folder, scratch):
    async with open_stash(url) as stash:
        await fill(stash, "/team/orrin")
        (scratch / "Hive.md").write_text("The hive swarmed in May.")
        await import_path(stash, scratch / "Hive.md", namespace="/people")
        for text in (
            "Ilse lives in Leeds. Her locker code is OTTER-4419.",
            "Never deploy on Fridays.",
        ):
            await stash.remember(text, namespace="/people")
        mistake = await stash.remember("Osric owes Ilse money.", namespace="/people")
        await drain(stash)
        facts = await stash.call("query_facts", namespaces="/people")
        [code] = [fact["id"] for fact in facts if "OTTER" in fact["content"]]
        [home] = [fact["id"] for fact in facts if "Leeds" in fact["content"]]
        await stash.call("correct", id=home, content="Ilse lives in Ghent.")
        for forgotten in (code, mistake):
            await stash.call("forget", id=forgotten)
        await drain(stash)
        await stash.remember("Piet works at Vela.", namespace="/people")
        pack = await exported(stash)
        ids = [line["id"] for line in map(json.loads, pack.splitlines()) if "id" in line]
        answers = {
            "lists": {name: await stash.call(name) for name in LISTS.split()},
            "explained": [await stash.call("explain", id=record_id) for record_id in ids],
            "forgotten": [code, mistake],
            "pack": pack,
        }
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))
    with (folder / "backup.zip").open("wb") as file:
        backup.back_up(url, file)
    pg_dump = installed_binaries(cache_folder()) / "pg_dump"
    dump = subprocess.check_output([pg_dump, "--inserts", "--no-owner", "--no-privileges", url])
    (folder / "database.sql.gz").write_bytes(gzip.compress(dump))


with tempfile.TemporaryDirectory() as scratch, local_server(Path(scratch), cache_folder()) as url:
    migrate(url)
    asyncio.run(write(url, Path(sys.argv[1]), Path(scratch)))
