"""Whether today's answer comes first, on streams of notes, through the official MCP client.

    python -m benchmarks.changes [FOLDER ...] [--no-judge] [--caller]

Each stream is stored in a namespace of its own, a note a day, and consolidated. With `--caller`,
the writer supersedes those notes in `related` that the labels say are outdated.
"""

import argparse
import asyncio
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from benchmarks.note_streams import STREAMS, read_streams
from benchmarks.service import running_stash

FIRST_DAY = date(2025, 1, 1)


class Tally:
    def __init__(self):
        self.held, self.applied = Counter(), Counter()

    def count(self, name, holds):
        self.held[name] += bool(holds)
        self.applied[name] += 1

    def __str__(self):
        return "\n".join(
            f"  {name}: {self.held[name]}/{total} = {self.held[name] / total:.2f}"
            for name, total in sorted(self.applied.items())
        )


async def store(tools, namespace, stream, tally, acts):
    ids = []
    for place, note in enumerate(stream.notes):
        day = str(FIRST_DAY + timedelta(days=place))
        reply = await tools.call(
            "remember", namespace=namespace, content=note.text, occurred_at=day
        )
        ids.append(reply["id"])
        related = {each["id"] for each in reply["related"]}
        if note.outdates:
            tally.count("the outdated note is in related", ids[max(note.outdates)] in related)
        for old in related & {ids[at] for at in stream.outdated_by(place)} if acts else ():
            await tools.call("link_facts", source_id=ids[-1], target_id=old, relation="supersedes")
    return ids


async def ask(tools, namespace, stream, ids, tally):
    for question in stream.questions:
        first, *_ = await tools.call("recall", namespaces=namespace, query=question.text)
        is_right = ids[question.answer] in first["episode_ids"]
        if outdated := {ids[at] for at in stream.outdated_by(question.answer)}:
            is_stale = not is_right and outdated.intersection(first["episode_ids"])
            tally.count("changed: today's answer first", is_right)
            tally.count(
                "changed: outdated first, as current", is_stale and first["status"] == "current"
            )
        else:
            tally.count("unchanged: the right note first", is_right)


def check_findings(stash, namespace, stream, ids, tally):
    pairs = {(ids[old], new) for at, new in enumerate(ids) for old in stream.outdated_by(at)}
    outdated = {old for old, _ in pairs}
    scope = {"namespaces": namespace, "limit": 1000}
    found = stash.call("list_updates", **scope, status="all")
    for update in found:
        if update["status"] != "dismissed" and update["reasoner"] != "asserted":
            tally.count(
                f"{update['status']} findings that are right",
                (update["old_id"], update["new_id"]) in pairs,
            )
    superseded = {update["old_id"] for update in found if update["status"] == "confirmed"}
    for fact in stash.call("query_facts", **scope, include_history=True):
        if outdated.isdisjoint(fact["episode_ids"]):
            tally.count("true facts retired", fact["status"] == "superseded")
        elif fact["status"] == "superseded":
            superseded.update(fact["episode_ids"])
    for old in outdated:
        tally.count("outdated notes superseded", old in superseded)


async def measure(stash, root, streams, acts=False):
    tally = Tally()
    async with stash.mcp("http") as tools:
        stored = [await store(tools, f"{root}/{s.name}", s, tally, acts) for s in streams]
        await asyncio.to_thread(stash.consolidate, namespaces=root)
        for stream, ids in zip(streams, stored, strict=True):
            await ask(tools, f"{root}/{stream.name}", stream, ids, tally)
            check_findings(stash, f"{root}/{stream.name}", stream, ids, tally)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "folders", nargs="*", type=Path, default=[STREAMS / "tidy", STREAMS / "messy"]
    )
    parser.add_argument("--no-judge", action="store_true")
    parser.add_argument("--caller", action="store_true")
    arguments = parser.parse_args()
    with running_stash(local_judge=not arguments.no_judge) as stash:
        for folder in arguments.folders:
            root, streams = f"/{folder.name}", read_streams(folder)
            print(f"{root}\n{asyncio.run(measure(stash, root, streams, arguments.caller))}")


if __name__ == "__main__":
    main()
