"""Install Mem0 and Hindsight, give them and Stash the same work, and print the figures."""

import argparse
import asyncio
import pickle
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.datasets import beam, locomo
from benchmarks.peers import report
from benchmarks.peers.environments import environment
from benchmarks.peers.with_hindsight import Hindsight, running_hindsight
from benchmarks.peers.with_stash import Stash
from benchmarks.peers.workload import Job, measure
from benchmarks.service import running_stash
from benchmarks.untidy import untidy
from stash.database.local.sharing import local_server
from stash.home import cache_folder


def peak_memory_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024


def measure_server(system, process, started, job):
    ready = time.perf_counter() - started
    figures = asyncio.run(measure(system, job))
    return replace(figures, ready_seconds=ready, memory_mb=peak_memory_mb(process))


def run_stash(job, folder):
    with running_stash(home=folder):
        pass  # The first start makes the database; the peers get theirs ready-made.
    started = time.perf_counter()
    with running_stash(home=folder) as service:
        return measure_server(Stash(service), service.process, started, job)


def run_mem0(job, folder):
    python = environment("mem0", cache_folder() / "peers") / "python"
    (folder / "job").write_bytes(pickle.dumps(job))
    with local_server(folder / "database", cache_folder()) as dsn:
        command = [python, "-m", "benchmarks.peers.with_mem0", folder, dsn]
        subprocess.run(command, cwd=Path(__file__).parents[2], stdout=sys.stderr, check=True)
    return pickle.loads((folder / "figures").read_bytes())


def run_hindsight(job, folder):
    programs = environment("hindsight", cache_folder() / "peers")
    with local_server(folder / "database", cache_folder()) as dsn:
        started = time.perf_counter()
        with running_hindsight(programs, dsn, folder / "hindsight.log") as (url, process):
            return measure_server(Hindsight(url), process, started, job)


SYSTEMS = {"Stash": run_stash, "Mem0": run_mem0, "Hindsight": run_hindsight}


def thinned(conversations, every, turns):
    return [
        replace(each, turns=each.turns[:turns], questions=each.questions[::every])
        for each in conversations
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="a LoCoMo JSON file")
    parser.add_argument("--beam", type=Path, help="a folder of BEAM chats")
    parser.add_argument("--untidy", type=int, default=0, help="conversations to add, made untidy")
    parser.add_argument("--every", type=int, default=4, help="ask every Nth LoCoMo question")
    parser.add_argument("--turns", type=int, help="for a trial: the turns to keep of each")
    parser.add_argument("--seconds", type=float, default=15, help="how long 32 clients run")
    parser.add_argument("--only", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    parser.add_argument("--plot", type=Path, default=Path("peers.png"))
    options = parser.parse_args()

    conversations = locomo(options.locomo)
    sets = {"LoCoMo": thinned(conversations, options.every, options.turns)}
    if options.beam:
        sets["BEAM"] = thinned(beam(options.beam), 1, options.turns)
    if options.untidy:
        chosen = map(untidy, conversations[: options.untidy])
        sets["untidy"] = thinned(chosen, options.every, options.turns)

    results = {}
    for name in options.only:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="peers-") as folder:
            results[name] = SYSTEMS[name](Job(sets, options.seconds), Path(folder))
        print(report.tables({name: results[name]}, sets), file=sys.stderr)
    print(report.tables(results, sets))
    report.plot(results, options.plot)
    print(f"\nThe plot is in {options.plot}.")


if __name__ == "__main__":
    main()
