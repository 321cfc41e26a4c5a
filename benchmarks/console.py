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
    [link] = stash.call("list_causal_links", namespaces=NAMESPACE, limit=1)
    [community] = stash.call("query_graph", limit=1)["communities"]
    return {
        "Overview": "/",
        "Search": "/search?q=which service uses Redis",
        "Search, as of": "/search?q=which service uses Redis&as_of=2024-01-03",
        "Search, one kind": "/search?q=which service uses Redis&show=episodes",
        "Newest facts": "/search",
        "Newest episodes": "/search?show=episodes",
        "A memory": f"/memory/{fact['id']}",
        "A memory with a cause": f"/memory/{link['effect_fact_id']}",
        "An episode": f"/memory/{fact['episode_ids'][0]}",
        "Profile": "/profile",
        "Review": "/review",
        "Communities": "/entities",
        "A community": f"/entities?community={community['id']}",
        "An entity": "/entities?entity=Redis",
        "Entities by part of a name": "/entities?entity=serv",
        "Entities by a common word": "/entities?entity=service",
        "A fact's causes": f"/causes?fact={link['effect_fact_id']}",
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
