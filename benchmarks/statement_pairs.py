"""What the built-in reasoner makes of pairs of statements, through a real server and worker.

    python -m benchmarks.statement_pairs [FILE.tsv ...]

A file has the columns `relation`, `older`, `newer` and `question`. Each pair is stored in a
namespace of its own, once in each order, with its two statements dated five months apart.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks.service import running_stash

PAIRS = Path(__file__).parent / "pairs"
TIMES = {"older": "2025-01-10", "newer": "2025-06-10"}
ORDERS = (("older", "newer"), ("newer", "older"))
MEASURES = (
    "coexists retired",
    "replaces caught",
    "replaces superseded",
    "conflicts caught",
    "others flagged",
    "same merged",
    "newer first",
)


def read_pairs(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def store(stash, namespace, pair, which):
    content, occurred_at = pair[which], TIMES[which]
    return stash.call("remember", namespace=namespace, content=content, occurred_at=occurred_at)[
        "id"
    ]


def outcomes(stash, namespace, pair, ids):
    """Whether each measure that applies to the pair holds."""
    facts = stash.call("query_facts", namespaces=namespace, include_history=True)
    retired = any(fact["status"] == "superseded" for fact in facts)
    superseded = any(
        fact["status"] == "superseded" and ids["older"] in fact["episode_ids"] for fact in facts
    )
    flagged = bool(stash.call("list_contradictions", namespaces=namespace))
    if pair["relation"] == "replaces":
        yield "replaces caught", superseded or flagged
        yield "replaces superseded", superseded
    elif pair["relation"] == "conflicts":
        yield "conflicts caught", superseded or flagged
    else:
        yield "others flagged", flagged
        if pair["relation"] == "same":
            yield "same merged", len(facts) == 1 and len(facts[0]["episode_ids"]) == 2
        else:
            yield "coexists retired", retired
    if pair["question"]:
        hits = stash.call("recall", namespaces=namespace, query=pair["question"])
        yield "newer first", bool(hits) and ids["newer"] in hits[0]["episode_ids"]


def measure(stash, root, pairs, order):
    """How often each measure held and how often it applied, and what was missed."""
    ids = [{} for _ in pairs]
    for which in order:
        for number, pair in enumerate(pairs):
            ids[number][which] = store(stash, f"{root}/{number}", pair, which)
        stash.consolidate(namespaces=root)
    held, applied, misses = Counter(), Counter(), []
    for number, pair in enumerate(pairs):
        for name, holds in outcomes(stash, f"{root}/{number}", pair, ids[number]):
            held[name] += holds
            applied[name] += 1
            if holds == (name in ("coexists retired", "others flagged")):
                misses.append(f"{name}: {pair['older']} / {pair['newer']}")
    return [f"{held[name]}/{applied[name]}" for name in MEASURES], misses


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(PAIRS.glob("*.tsv")))
    parser.add_argument("--misses", action="store_true", help="list the pairs that went wrong")
    arguments = parser.parse_args()
    table = Table("pairs", "stored first", *MEASURES)
    with running_stash() as stash:
        for number, path in enumerate(arguments.files):
            for order in ORDERS:
                row, misses = measure(stash, f"/{number}/{order[0]}", read_pairs(path), order)
                table.add_row(path.stem, order[0], *row)
                if arguments.misses:
                    print(*misses, sep="\n")
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
