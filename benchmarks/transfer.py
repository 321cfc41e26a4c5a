"""Time and peak memory of import, export and rollback, each as the command that a user runs.

python -m benchmarks.transfer --memories 1000 100000
python -m benchmarks.transfer --memories 50000 --characters 2000 --no-consolidate  # 100 MB

To compare releases, run it in a checkout of each.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.service import STASH, environment_with
from stash.database.local.sharing import local_server
from stash.home import cache_folder

TURNS_A_CHAT = 20
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
STATEMENTS = ["{} lives in {}.", "{} works at {}.", "{} owns {}.", "Thanks, {}, how was {}?"]


def write_export(path, memories, characters):
    """A ChatGPT export of invented people, one conversation in memory at a time."""
    chance = random.Random(0)
    words = ["".join(chance.choices(SYLLABLES, k=3)) for _ in range(20_000)]

    def node(number):
        names = ("".join(chance.choices(SYLLABLES, k=4)).title() for _ in range(2))
        text = chance.choice(STATEMENTS).format(*names)
        text = " ".join([text, *chance.choices(words, k=max(characters - len(text), 0) // 7)])
        message = {
            "author": {"role": "user"},
            "create_time": 1_700_000_000 + 60 * number,
            "content": {"content_type": "text", "parts": [text]},
        }
        return {"parent": str(number - 1), "message": message}

    with path.open("w") as file:
        for start in range(0, memories, TURNS_A_CHAT):
            numbers = range(start, min(start + TURNS_A_CHAT, memories))
            chat = {"id": f"chat-{start}", "mapping": {str(n): node(n) for n in numbers}}
            file.write(("," if start else "[") + json.dumps(chat))
        file.write("]")


def measure(environment, *arguments):
    """The command's JSON result, its seconds, and its process's peak memory in MB."""
    started = time.perf_counter()
    command = [*STASH, *map(str, arguments), "--json"]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"stash {arguments[0]} failed.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return json.loads(output), time.perf_counter() - started, peak


def steps(folder, memories, characters, consolidate):
    """Each step's name, the records that it handled, its file, its seconds and its memory."""
    chats, pack = folder / "conversations.json", folder / "pack.jsonl"
    write_export(chats, memories, characters)
    with local_server(folder / "home", cache_folder()) as url:
        environment = environment_with(home=folder / "home", postgres_dsn=url)
        environment.pop("STASH_URL", None)
        measure(environment, "list-imports")  # Migrates.

        first, *cost = measure(environment, "import", chats, "-n", "/a")
        yield "Import a ChatGPT export", first["added"], chats, *cost
        again, *cost = measure(environment, "import", chats, "-n", "/a")
        yield "The same again", again["duplicates"], chats, *cost
        write_export(chats, memories + TURNS_A_CHAT, characters)
        grown, *cost = measure(environment, "import", chats, "-n", "/a")
        yield "Again, with one more chat", grown["duplicates"] + grown["added"], chats, *cost
        if consolidate:
            subprocess.run([*STASH, "consolidate"], env=environment, check=True, stdout=sys.stderr)
        exported, *cost = measure(environment, "export", pack, "-n", "/a")
        yield "Export a pack", exported["records"], pack, *cost
        copy, *cost = measure(environment, "import", pack, "-n", "/b")
        yield "Import the pack", copy["added"], pack, *cost
        undone, *cost = measure(environment, "rollback", copy["id"])
        yield "Roll that back", undone["erased"], None, *cost


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--memories", type=int, nargs="+", default=[1000])
    parser.add_argument("--characters", type=int, default=0, help="Pad each memory to this length.")
    parser.add_argument("--no-consolidate", action="store_true", help="A pack of episodes alone.")
    options = parser.parse_args()
    table = Table("Memories", "Step", "Records", "File MB", "Seconds", "Records/s", "Peak MB")
    for memories in options.memories:
        with tempfile.TemporaryDirectory(prefix="stash-") as folder:
            run = steps(Path(folder), memories, options.characters, not options.no_consolidate)
            for name, records, file, seconds, peak in run:
                size = f"{file.stat().st_size / 2**20:.1f}" if file else ""
                figures = f"{seconds:.1f}", f"{records / seconds:,.0f}", f"{peak:.0f}"
                table.add_row(f"{memories:,}", name, f"{records:,}", size, *figures)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
