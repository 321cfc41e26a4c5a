"""Time to serve each page of the console, by the number of memories.

python -m benchmarks.console [--sizes 500 100000]
"""

import argparse
import time
from statistics import median

from benchmarks.service import running_stash
from benchmarks.workload import NAMESPACE, add_size_arguments, grow

_REQUESTS = 9


def pages(stash):
    [fact] = stash.call("query_facts", namespaces=NAMESPACE, limit=1)
    return {
        "Overview": "/",
        "Search": "/search?q=which service uses Redis",
        "Search, as of": "/search?q=which service uses Redis&as_of=2024-01-03",
        "Newest facts": "/search",
        "A memory": f"/memory/{fact['id']}",
        "Review": "/review",
        "Communities": "/entities",
        "An entity": "/entities?entity=Redis",
        **{name.title(): f"/{name}" for name in ("causes", "goals", "hypotheses", "failures")},
        "Forgotten": "/forgotten",
    }


def milliseconds(stash, path):
    started = time.perf_counter()
    stash.http.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_size_arguments(parser, [500, 100_000])
    options = parser.parse_args()
    print("| Memories | Page | First, ms | Median, ms |\n|---|---|---|---|")
    with running_stash(home=options.home, consolidation_interval="24h") as stash:
        stash.cli("demo", check=True)
        for size in sorted(options.sizes):
            grow(stash, size)
            for name, path in pages(stash).items():
                times = [milliseconds(stash, path) for _ in range(_REQUESTS)]
                print(f"| {size:,} | {name} | {times[0]:.0f} | {median(times):.0f} |", flush=True)


if __name__ == "__main__":
    main()
