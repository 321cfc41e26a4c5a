"""Clients that keep writing while something breaks, and the checks of what they were promised."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2

from tests.support.processes import eventually

NAMESPACES = 3


def memory(number):
    """Each states one fact of its own."""
    service = f"svc{number}"
    return {
        "content": f"{service} uses port {10000 + number}.",
        "facts": [{"entity": service, "property": "port", "value": str(10000 + number)}],
        "ref": service,
    }


class Load:
    def __init__(self):
        self.acknowledged = {}
        self.refusals = Counter()
        self.stopping = threading.Event()
        self._numbers = itertools.count()

    def write(self, server):
        while not self.stopping.wait(0.03):
            number = next(self._numbers)
            sent = memory(number) | {"namespace": f"/load/{number % NAMESPACES}"}
            try:
                response = server.post("remember", **sent)
            except httpx2.TransportError:
                self.refusals["no reply"] += 1
                continue
            if response.is_success:
                self.acknowledged[sent["ref"]] = response.json()["id"]
            else:
                self.refusals[response.status_code] += 1

    def wait_for_writes(self, count=15):
        wanted = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= wanted)


@contextmanager
def under_load(*servers):
    load = Load()
    with ThreadPoolExecutor(2 * len(servers)) as threads:
        writers = [threads.submit(load.write, server) for server in servers * 2]
        try:
            load.wait_for_writes()
            yield load
        finally:
            load.stopping.set()
        for writer in writers:
            writer.result()


def everything(server, operation):
    found = []
    while page := server.call(operation, offset=len(found)):
        found += page
    return found


def assert_kept_and_consolidated_once(server, acknowledged):
    episodes = everything(server, "list_episodes")
    assert acknowledged.items() <= {episode["ref"]: episode["id"] for episode in episodes}.items()
    server.consolidate()
    cited = [fact["episode_ids"] for fact in everything(server, "query_facts")]
    assert sorted(cited) == sorted([episode["id"]] for episode in episodes)


def probes(server):
    return [server.http.get(path).status_code for path in ("/livez", "/healthz", "/readyz")]
