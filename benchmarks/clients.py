"""What the client, the wrapper, the proxy and the hooks add: `python -m benchmarks.clients`."""

import argparse
import itertools
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openai

from benchmarks.service import STASH, environment_with, running_stash
from benchmarks.workload import NAMESPACE, add_size_arguments, grow, notes
from stash.client import Stash, wrap
from tests.client.conversations import append, assistant, line, user
from tests.support.scripted_model import ScriptedModel

numbers = itertools.count()


def note():
    return next(notes(1, next(numbers)))["content"]


def question():
    return f"Is this still so? {note()}"


def cpu_seconds():
    """Of this process and the children that it waited for, so not the server's."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(name, action, rounds, between=lambda: None):
    action()
    walls, cpus = [], []
    for _ in range(rounds):
        between()
        wall, cpu = time.perf_counter(), cpu_seconds()
        action()
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
    figures = (statistics.median(walls), max(walls), statistics.median(cpus))
    print(f"| {name} | " + " | ".join(f"{1000 * seconds:.1f}" for seconds in figures) + " |")


def python(program):
    return lambda: subprocess.run([sys.executable, "-c", program], check=True)


def time_hooks(service, folder, rounds):
    transcript = folder / "transcript.jsonl"

    def hook(name, url=service.url, expect_context=False):
        def run():
            event = {"hook_event_name": name, "cwd": str(folder), "prompt": question()}
            given = json.dumps(event | {"transcript_path": str(transcript)})
            output = subprocess.check_output(
                [*STASH, "hook", "--namespace", NAMESPACE],
                input=given,
                env=environment_with(url=url, home=folder / "home", autostart="off"),
                text=True,
                stderr=subprocess.DEVNULL,
            )
            if expect_context and "<stash-memory>" not in output:
                raise SystemExit(f"The {name} hook gave no memories in time.")

        return run

    def converse():
        append(transcript, line(user(question())), line(assistant(note())))

    report("Hook: session start", hook("SessionStart", expect_context=True), rounds)
    report("Hook: prompt", hook("UserPromptSubmit", expect_context=True), rounds)
    report("Hook: stop, two new turns", hook("Stop"), rounds, converse)
    report("Hook: prompt, no server", hook("UserPromptSubmit", url=""), rounds)


def time_model_calls(service, model, rounds):
    def chat(client):
        return lambda: client.chat.completions.create(model="m", messages=[user(question())])

    plain = openai.OpenAI(base_url=model.url, api_key="unused")
    wrapped = wrap(plain, namespace=NAMESPACE, stash=Stash(service.url))
    proxied = plain.with_options(base_url=f"{service.url}/proxy{NAMESPACE}/v1")
    report("Model call, plain", chat(plain), rounds)
    report("Model call, wrapped", chat(wrapped), rounds, wrapped.flush)
    wrapped.flush()
    # The pause lets the proxy store the last exchange, as it does while a person reads.
    report("Model call, through the proxy", chat(proxied), rounds, lambda: time.sleep(0.1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_size_arguments(parser, [1000])
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    rounds = options.rounds
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel() as model,
        running_stash(
            home=options.home, proxy_base_url=model.url, proxy_api_key="unused"
        ) as service,
    ):
        memory = Stash(service.url)
        for size in sorted(options.sizes):
            grow(service, size)
            print(f"| At {size:,} memories | Median, ms | Slowest, ms | Caller's CPU, ms |")
            print("|---|---|---|---|")
            report("Python alone", python("pass"), rounds)
            report("Python and the client's import", python("from stash.client import *"), rounds)
            report(
                "Client: recall", lambda: memory.recall(question(), namespaces=NAMESPACE), rounds
            )
            time_hooks(service, Path(folder), rounds)
            time_model_calls(service, model, rounds)


if __name__ == "__main__":
    main()
