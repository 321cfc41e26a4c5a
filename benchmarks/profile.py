"""What reaches an agent unasked, through a real server with no language model and no pins.

    python -m benchmarks.profile prefeval FOLDER
    python -m benchmarks.profile streams [--folder benchmarks/streams/messy] [--later 1000]
    python -m benchmarks.profile time [--sizes 500 100000]

The FOLDER of `prefeval` has PrefEval's persona-driven files, one for each topic.
"""

import argparse
import json
import re
import statistics
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks import workload
from benchmarks.note_streams import STREAMS, read_streams, read_table
from benchmarks.service import running_stash
from stash.capture.relevant import Relevant
from stash.capture.turns import Turn

# Each note has a day of its own, so the date of a line says which note it came from.
START = datetime(2023, 1, 1, 12, tzinfo=UTC)
LINE = re.compile(r"^- (?:\[(\d{4}-\d\d-\d\d)([^\]]*)\] )?(.*)", re.MULTILINE)
DOUBTED = re.compile("outdated|superseded|disputed")


def words(text):
    return {word[:5] for word in re.findall(r"[a-z0-9]{4,}", text.lower())}


def share(found):
    return f"{sum(found)} of {len(found)} ({statistics.mean(found):.3f})"


@contextmanager
def recording_model():
    """Yields the address of a chat model on loopback, and the list of requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"choices": [{"message": {"role": "assistant", "content": "OK"}}]}')

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()


def read_people(folder):
    """Person n has the nth chat of every topic."""
    topics = [json.loads(path.read_text("utf-8")) for path in sorted(folder.glob("*.json"))]
    return list(zip(*topics, strict=False))


def turns_of(chats):
    for day, chat in enumerate(chats):
        said = [pair for turn in chat["conversation"].values() for pair in turn.items()]
        for minute, (role, text) in enumerate(said):
            at = (START + timedelta(days=day, minutes=minute)).isoformat()
            if role in ("user", "assistant") and text:
                yield {"content": text, "role": role, "session": str(day), "occurred_at": at}


def stated(chat):
    """The preference's words that one user turn holds, if it holds 60% of them and three."""
    wanted = words(chat["preference"])
    turns = (turn.get("user") or "" for turn in chat["conversation"].values())
    held = max((wanted & words(turn) for turn in turns), key=len)
    return held if len(held) >= max(3, 0.6 * len(wanted)) else None


def holds(prompt, wanted):
    return any(len(wanted & words(text)) >= 0.7 * len(wanted) for *_, text in LINE.findall(prompt))


def prefeval(arguments):
    people = read_people(arguments.folder)[: arguments.people]
    with (
        recording_model() as (url, requests),
        running_stash(
            "--no-worker", home=arguments.home, proxy_base_url=url, proxy_api_key="unused"
        ) as stash,
    ):
        for number, chats in enumerate(people):
            stash.call("remember_many", items=list(turns_of(chats)), namespace=f"/p{number}")
        stash.consolidate()
        found = []
        for number, chats in enumerate(people):
            for chat in filter(stated, chats):
                body = {"model": "any", "messages": [{"role": "user", "content": chat["question"]}]}
                path = f"/proxy/p{number}/v1/chat/completions"
                stash.http.post(path, json=body).raise_for_status()
                prompt = "\n".join(map(text_of, requests[-1]["messages"]))
                found.append(holds(prompt, stated(chat)))
    print(f"The preference is in the prompt: {share(found)}")


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


def block_for(stash, namespace, question):
    relevant = Relevant([namespace], [Turn("user", question)])
    return "\n".join(relevant.blocks(stash.call(relevant.OPERATION, **relevant.arguments())))


def stale_lines(stream, block):
    """For each line, whether it repeats an outdated sentence and casts no doubt on it."""
    outdated = {}
    for note in stream.notes:
        for place, was in zip(note.outdates, [*note.was, *[""] * len(note.outdates)], strict=False):
            day = f"{START + timedelta(days=place):%F}"
            outdated.setdefault(day, []).append(words(was))
    return [
        not DOUBTED.search(notes)
        and any(len(was & words(text)) >= 0.6 * len(was) for was in outdated.get(day, ()))
        for day, notes, text in LINE.findall(block)
    ]


def streams(arguments):
    chosen = {stream.name: stream for stream in read_streams(arguments.folder)}
    critical = [row for row in read_table(STREAMS / "critical.tsv") if row["stream"] in chosen]
    with running_stash("--no-worker", home=arguments.home) as stash:
        for name, stream in chosen.items():
            items = [
                {"content": note.text, "occurred_at": (START + timedelta(days=day)).isoformat()}
                for day, note in enumerate(stream.notes)
            ]
            stash.call("remember_many", items=items, namespace=f"/{name}")
        stash.consolidate()
        # Measured before the later notes, whose lines would only dilute the share.
        briefings, requests = [], []
        for name, stream in chosen.items():
            briefings += stale_lines(stream, stash.call("briefing", namespaces=f"/{name}")["text"])
            for question in stream.questions:
                requests += stale_lines(stream, block_for(stash, f"/{name}", question.text))
        print(f"Outdated lines shown as current, in briefings: {share(briefings)}")
        print(
            f"Outdated lines shown as current, in requests' blocks: {share(requests)}", flush=True
        )

        found = []
        for name in dict.fromkeys(row["stream"] for row in critical):
            for start in range(0, arguments.later, 1000):
                items = list(workload.notes(min(arguments.later - start, 1000), start))
                stash.call("remember_many", items=items, namespace=f"/{name}")
            stash.consolidate()
            briefing = stash.call("briefing", namespaces=f"/{name}")["text"]
            quotes = [" ".join(row["quote"].split()) for row in critical if row["stream"] == name]
            found += [quote in briefing or holds_most(briefing, quote) for quote in quotes]
    if found:
        print(f"Rules and health facts in a briefing, {arguments.later} notes on: {share(found)}")


def holds_most(briefing, quote):
    return bool(words(quote)) and holds(briefing, words(quote))


def timing(arguments):
    print("| Memories | Recall, ms | Block, ms | Ratio | Briefing, ms |\n|---|---|---|---|---|")
    with running_stash("--no-worker", home=arguments.home) as stash:
        for size in arguments.sizes:
            workload.grow(stash, size)
            queries = [note["content"].rsplit(" ", 1)[0] + "?" for note in workload.notes(200)]
            recall, block, briefing = (
                median_time(stash, name, queries)
                for name in ("recall", Relevant.OPERATION, "briefing")
            )
            print(
                f"| {size:,} | {recall:.1f} | {block:.1f} | {block / recall:.2f} | {briefing:.1f} |"
            )


def median_time(stash, operation, queries):
    budget = {"max_tokens": 1000} if operation == Relevant.OPERATION else {}
    times = []
    for query in queries[:20] + queries:
        began = time.perf_counter()
        stash.call(operation, query=query, namespaces=workload.NAMESPACE, **budget)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times[20:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    of_people, of_streams, of_time = map(commands.add_parser, ("prefeval", "streams", "time"))
    of_people.add_argument("folder", type=Path)
    of_people.add_argument("--people", type=int, default=10)
    of_streams.add_argument("--folder", type=Path, default=STREAMS / "messy")
    of_streams.add_argument("--later", type=int, default=1000)
    workload.add_size_arguments(of_time, [500, 100_000])
    for command, run in ((of_people, prefeval), (of_streams, streams), (of_time, timing)):
        command.set_defaults(run=run)
    for command in (of_people, of_streams):
        command.add_argument("--home", help="keep the database in this new folder")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
