"""Real worker processes: killed, racing, frozen out, and asked to stop."""

import json
import multiprocessing
import os
import random
import signal
import socket
import subprocess
import time
from collections import Counter
from contextlib import contextmanager

import httpx2
import psutil
import pytest

from benchmarks.service import STASH, environment_with, run_cli
from benchmarks.workload import notes
from tests.support.consolidation import drain, remember_all
from tests.support.in_process import open_stash
from tests.support.postgres import execute, new_database
from tests.support.processes import eventually
from tests.support.scripted_reasoner import answering

KILLS = 50
BATCH_SIZE = 5
# Ids differ from run to run, so a record is known by its text and by that of what it cites.
RECORDS = """
    SELECT r.namespace, r.kind, r.status, r.content, r.confidence, r.valid_until, ARRAY(
        SELECT source.content FROM stash.sources s JOIN stash.live source ON source.id = s.source_id
        WHERE s.namespace_id = r.namespace_id AND s.record_id = r.id ORDER BY 1
    )
    FROM stash.live r
"""
TALLIES = "SELECT name, sum(total) FROM stash.tallies WHERE name !~ 'seconds|turns' GROUP BY 1"
PROGRESS = "SELECT coalesce(sum(position), 0) FROM stash.checkpoints"


def outcome(url):
    return Counter(map(repr, execute(url, RECORDS) + execute(url, TALLIES)))


@pytest.fixture(scope="module")
async def backlog(postgres_url):
    """A database to clone, and what one clean run makes of it."""
    with new_database(postgres_url) as url:
        async with open_stash(url) as stash:
            failure = {
                "content": "A backup failed",
                "reason": "The disk filled up",
                "lesson": "Look",
            }
            for start, namespace in enumerate(("/ash", "/birch")):
                await stash.call("create_goal", content="Migrate the database", namespace=namespace)
                await stash.call("create_failure", **failure, namespace=namespace)
                await stash.call(
                    "remember_many", items=list(notes(100, start)), namespace=namespace
                )
        [(name,)] = execute(url, "SELECT current_database()")
        with new_database(postgres_url, name) as clean:
            async with open_stash(clean, consolidation_batch_size=BATCH_SIZE) as stash:
                await drain(stash)
            expected = outcome(clean)
            kinds = {kind for (kind,) in execute(clean, "SELECT kind FROM stash.live")}
        assert kinds >= {"fact", "contradiction", "causal_link", "pattern", "note", "summary"}
        yield name, expected


def consolidate_in(environment):
    from stash.cli.main import main

    os.environ.update(environment)
    main(["consolidate"])


def start_consolidating(url):
    """Forked from a process that has done the imports, which would take most of each life."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "stash_worker.worker",
            "stash.dispatch.invoke",
            "pytest",
            "onnxruntime",
            "benchmarks.service",
        ]
    )
    environment = environment_with(postgres_dsn=url, consolidation_batch_size=BATCH_SIZE)
    process = context.Process(target=consolidate_in, args=[environment])
    process.start()
    return process


async def test_fifty_kills_end_in_the_same_records_as_one_clean_run(postgres_url, backlog):
    template, expected = backlog
    chance = random.Random(0)
    with new_database(postgres_url, template) as url:
        for _ in range(KILLS):
            before = execute(url, PROGRESS)
            process = start_consolidating(url)
            while process.is_alive() and execute(url, PROGRESS) == before:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.03))
            process.kill()
            process.join()
            assert process.exitcode == -signal.SIGKILL
            # In place of waiting for the dead worker's leases to run out.
            execute(url, "UPDATE stash.leases SET held_until = '-infinity'")
        last = start_consolidating(url)
        last.join()
        assert last.exitcode == 0
        assert outcome(url) == expected


async def test_three_racing_workers_end_in_the_same_records_as_one(postgres_url, backlog):
    template, expected = backlog
    with new_database(postgres_url, template) as url:
        racers = [start_consolidating(url) for _ in range(3)]
        while any(racer.is_alive() for racer in racers):
            # Leases that run out early make workers take namespaces from each other mid-step.
            execute(url, "UPDATE stash.leases SET held_until = '-infinity' WHERE token < 12")
            time.sleep(0.3)
        assert [racer.exitcode for racer in racers] == [0, 0, 0]
        assert outcome(url) == expected


@pytest.fixture
def environment(database_url, model):
    model.chat = answering()
    return environment_with(
        postgres_dsn=database_url, reasoner_model="scripted", openai_base_url=model.url
    )


@contextmanager
def worker(environment, *arguments, **options):
    command = [*STASH, "worker", "--interval", "1h", "--http-port", "0", *map(str, arguments)]
    with subprocess.Popen(command, env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def facts(database_url):
    return execute(database_url, "SELECT content FROM stash.live WHERE kind = 'fact'")


async def test_a_dead_workers_namespace_is_taken_over_whatever_the_interval(
    stash, database_url, environment, model
):
    await stash.remember("Tessaly owns billing")
    model.awake.clear()
    with worker(environment) as first:
        eventually(lambda: model.chats)
        with worker(environment):
            eventually(lambda: len(execute(database_url, "SELECT 1 FROM stash.workers")) == 2)
            assert len(model.chats) == 1
            first.kill()
            first.wait()
            model.awake.set()
            assert eventually(lambda: facts(database_url), patience=30) == [
                ("Tessaly owns billing",)
            ]


async def test_sigterm_with_the_model_asleep_exits_and_the_work_resumes(
    stash, database_url, environment, model
):
    await stash.remember("Tessaly owns billing")
    model.awake.clear()
    with worker(environment, stderr=subprocess.PIPE) as process:
        eventually(lambda: model.chats)
        process.terminate()
        assert process.wait(10) == 0
        assert b"Traceback" not in process.stderr.read()
    assert execute(database_url, "SELECT 1 FROM stash.leases WHERE held_until > now()") == []

    model.awake.set()
    model.status = 402
    failed = run_cli("consolidate", environment=environment)
    assert failed.returncode == 1
    assert "HTTP 402" in failed.stderr
    model.status = None
    done = run_cli("consolidate", "--json", environment=environment)
    assert (done.returncode, json.loads(done.stdout)[0]["facts_created"]) == (0, 1)


async def test_a_running_worker_serves_a_call_at_once_reports_it_and_goes_with_its_parent(
    stash, environment
):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        busy = run_cli("worker", "--http-port", port, environment=environment)
    assert busy.returncode == 1
    assert f"Port {port} is in use" in busy.stderr

    with worker(environment, "--http-port", port, "--supervised", stdin=subprocess.PIPE) as process:
        while not (await stash.call("stats"))["worker_running"]:
            time.sleep(0.05)
        await stash.remember("Tessaly owns billing", namespace="/team")
        [summary] = await stash.call("consolidate", namespaces="/team")
        assert (summary["facts_created"], summary["llm_calls"], summary["pending"]) == (1, 2, 0)
        metrics = httpx2.get(f"http://127.0.0.1:{port}/metrics").text
        assert 'consolidation_facts_created_total{namespace="/team"} 1.0' in metrics
        assert 'stash_backlog_episodes{namespace="/team"} 0.0' in metrics
        process.stdin.close()
        assert process.wait(10) == 0


async def test_without_a_worker_consolidate_runs_one_that_then_exits(stash):
    before = set(psutil.Process().children())
    await remember_all(stash, ["Tessaly owns billing.", "thanks!"])
    [summary] = await stash.call("consolidate")
    assert (summary["episodes_read"], summary["facts_created"], summary["pending"]) == (2, 1, 0)
    eventually(lambda: set(psutil.Process().children()) <= before)


def test_the_command_goes_through_the_server_that_it_is_pointed_at(service):
    service.call("remember", content="Tessaly owns billing.", namespace="/cron")
    service.consolidate(namespaces="/cron")
    arguments = ("consolidate", "--namespaces", "cron", "--redo")
    done = run_cli(*arguments, environment=environment_with(url=service.url))
    assert done.returncode == 0
    assert "episodes_read: 1" in done.stdout
