"""Times every operation, and consolidation, beside a 100 KB and a 1 MB episode.

    python -m benchmarks.large_episodes

Each row has the seconds at both sizes, which should grow about tenfold at most, and the longest
that `/livez` waited meanwhile.
"""

import asyncio
import threading
import time

import httpx2

from benchmarks.sample_calls import Samples
from benchmarks.service import running_stash
from stash.dispatch.registry import operations
from stash.domain.access import Scope

SIZES = (100_000, 990_000)
CLAIMS = 100


def inventory(size):
    """Return the arguments of `remember` for a long list of statements, with claims all over it."""
    lines, length = [], 0
    while length < size:
        number = len(lines)
        lines.append(f"The Atlas-{number} service listens on port {10_000 + number}.")
        length += len(lines[-1]) + 1
    claims = [
        {"entity": f"Atlas-{number}", "property": "port", "value": str(10_000 + number)}
        for number in range(0, len(lines), len(lines) // CLAIMS)
    ]
    return {"content": "\n".join(lines), "facts": claims[:CLAIMS], "session": "audit"}


class LargeSamples(Samples):
    """Wherever an operation takes a fact, it gets another of those in the large episode."""

    facts = ()

    async def fact(self):
        return self.facts.pop()["id"]


async def walk(call, timed, consolidate, size, *, reread=True):
    """`timed(label, awaitable)` awaits one call or run of the worker, and returns its result.

    Without `reread`, the two slow steps that read the whole episode again are left out.
    """
    samples, large = LargeSamples(call), inventory(size)
    await call("create_goal", content="Move the Atlas service to another port")
    await call("create_hypothesis", content="Atlas listens on one port", verification_plan="Look.")
    episode = (await timed("remember the episode", call("remember", **large)))["id"]
    await timed("consolidate the episode", consolidate())
    samples.facts = await call("query_facts", limit=CLAIMS)
    assert len(samples.facts) > 40, "The episode gave too few facts to act on."
    reads_first = sorted(operations().values(), key=lambda each: each.scope is not Scope.READ)
    # Keys would shut this caller out, and the others would start the whole episode again.
    left_out = {"create_key", "revoke_key", "consolidate", "reconsolidate", "delete_namespace"}
    for name in (each.name for each in reads_first if each.name not in left_out):
        arguments = await samples.arguments(name)
        if name == "dismiss_standing":
            await call("pin", **arguments)
        await timed(name, call(name, **arguments))
    for name in ("explain", "forget", "restore"):
        await timed(f"{name} the episode", call(name, id=episode))
    if reread:
        await timed("consolidate the changes", consolidate())
        corrected = call("correct", id=episode, content=f"Checked.\n{large['content']}")
        episode = (await timed("correct the episode", corrected))["id"]
    await timed("purge the episode", call("purge", id=episode))


async def measure(service, size):
    seconds, waits, done = {}, [], threading.Event()

    def probe():
        with httpx2.Client(timeout=600) as http:
            while not done.wait(0.02):
                waits.append(http.get(f"{service.url}/livez").elapsed.total_seconds())

    async def call(name, /, **arguments):
        return service.call(name, **arguments)

    async def consolidate():
        service.consolidate()

    async def timed(label, work):
        first, started = len(waits), time.perf_counter()
        result = await work
        elapsed = time.perf_counter() - started
        await asyncio.sleep(0.05)
        seconds[label] = elapsed, max(waits[first:], default=0)
        return result

    threading.Thread(target=probe, daemon=True).start()
    try:
        await walk(call, timed, consolidate, size)
    finally:
        done.set()
    return seconds


def main():
    results = []
    for size in SIZES:
        with running_stash() as service:
            results.append(asyncio.run(measure(service, size)))
    small, large = results
    print("| Step | 100 KB, s | 1 MB, s | Longest /livez, s |\n|---|---|---|---|")
    for label, (seconds, wait) in large.items():
        print(f"| {label} | {small[label][0]:.2f} | {seconds:.2f} | {wait:.2f} |")


if __name__ == "__main__":
    main()
