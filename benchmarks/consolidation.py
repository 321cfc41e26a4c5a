"""Episodes a second that the built-in reasoner takes through every stage, by namespace size.

python -m benchmarks.consolidation [--sizes 0 1000 100000] [--episodes 2000]
"""

import argparse
import re
import time
from collections import Counter

from benchmarks.service import running_stash
from benchmarks.workload import NAMESPACE, add_size_arguments, grow, held, store


def stage_seconds(stash):
    found = re.findall(
        r'stash_stage_seconds_total\{stage="(\w+)"\} (\S+)', stash.http.get("/metrics").text
    )
    return Counter({stage: float(seconds) for stage, seconds in found})


def measure(stash, episodes):
    size = held(stash)
    store(stash, episodes)
    before = stage_seconds(stash)
    started = time.perf_counter()
    stash.consolidate(namespaces=NAMESPACE)
    seconds = time.perf_counter() - started
    slowest = (stage_seconds(stash) - before).most_common(6)
    stages = ", ".join(f"{stage} {1000 * spent / episodes:.2f}" for stage, spent in slowest)
    print(f"| {size:,} | {episodes / seconds:.0f} | {stages} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_size_arguments(parser, [0, 100_000])
    parser.add_argument("--episodes", type=int, default=2000, help="measured at each size")
    options = parser.parse_args()
    print("| Episodes held | Episodes a second | Slowest stages, ms an episode |\n|---|---|---|")
    with running_stash(home=options.home, consolidation_interval="24h") as stash:
        stash.call("remember", content="The worker loads its models now.", namespace="/warm-up")
        for size in sorted(options.sizes):
            grow(stash, size)
            measure(stash, options.episodes)


if __name__ == "__main__":
    main()
