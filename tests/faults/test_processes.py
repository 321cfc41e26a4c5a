import signal
import socket

import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.service import STASH, environment_with, running_stash
from tests.support.infrastructure import daemon, pgbouncer, signal_tree, unused_port
from tests.support.load import assert_kept_and_consolidated_once, memory, probes, under_load
from tests.support.postgres import execute
from tests.support.processes import eventually
from tests.support.scripted_reasoner import answering


def total(server, name):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    return sum(s.value for family in families for s in family.samples if s.name == name)


def worker_of(server):
    children = psutil.Process(server.process.pid).children()
    return next((child for child in children if "worker" in child.cmdline()), None)


def test_killing_the_worker_and_then_everything_loses_nothing(tmp_path):
    settings = {"home": tmp_path / "home", "consolidation_interval": "1s"}
    with running_stash(**settings) as server, under_load(server) as load:
        eventually(lambda: server.call("query_facts"))
        killed = worker_of(server)
        killed.kill()
        eventually(lambda: not killed.is_running() and worker_of(server))
        load.wait_for_writes()
        signal_tree(server.process.pid, signal.SIGKILL)
    with running_stash(**settings) as server:
        assert_kept_and_consolidated_once(server, load.acknowledged)


def test_a_hung_provider_stops_neither_callers_nor_a_shutdown(database_url, model):
    settings = {
        "postgres_dsn": database_url,
        "consolidation_interval": "1s",
        "openai_base_url": model.url,
        "reasoner_model": "scripted",
        "embedding_model": "scripted",
    }
    model.chat = answering()
    model.awake.clear()
    with running_stash(**settings) as server:
        stored = server.call("remember", **memory(1))["id"]
        assert server.call("recall", query="svc1")[0]["episode_ids"] == [stored]
        eventually(lambda: len(model.requests) > 1)
        assert probes(server) == [200, 200, 200]
        worker = worker_of(server)
        waiting = socket.create_connection((server.http.base_url.host, server.http.base_url.port))
        waiting.sendall(b"POST /v1/consolidate HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with waiting, server.http.stream("GET", "/sse"):
            server.process.terminate()
            assert server.process.wait(timeout=10) == 0
        assert not worker.is_running()
    model.awake.set()
    with running_stash(**settings) as server:
        eventually(lambda: server.call("stats")["pending"] == 0)
        assert server.call("stats")["parked"] == 0
        assert {fact["episode_ids"][0] for fact in server.call("query_facts")} == {stored}


def test_two_servers_and_two_workers_behind_pgbouncer_lose_and_double_nothing(primary):
    def worker():
        port = unused_port()
        command = [*STASH, "worker", "--interval", "1s", "--http-port", str(port)]
        return daemon(command, port, env=environment_with(postgres_dsn=url))

    with (
        pgbouncer(primary) as url,
        running_stash("--no-worker", postgres_dsn=url) as first,
        running_stash("--no-worker", postgres_dsn=url) as second,
        worker(),
        worker(),
    ):
        eventually(lambda: execute(url, "SELECT count(*) FROM stash.workers") == [(2,)])
        with under_load(first, second) as load:
            load.wait_for_writes(100)
        assert not load.refusals
        # A retry that lands on the other server is the same write.
        for server in (first, second):
            repeated = server.call("remember", **memory(0), namespace="/load/0")
            assert repeated["id"] == load.acknowledged["svc0"]
        assert_kept_and_consolidated_once(second, load.acknowledged)
        assert total(first, "consolidation_events_read_total") == len(load.acknowledged)
        assert total(first, "consolidation_errors_total") == 0
        [hit, *_] = first.call("recall", query="Which port does svc7 use?")
        assert hit["episode_ids"] == [load.acknowledged["svc7"]]
