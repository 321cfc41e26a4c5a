"""Each limit of the contract, from both sides, against a server whose memory is capped."""

import json
import sys

import psutil
import pytest

from benchmarks.service import running_stash
from stash.domain import limits
from tests.support.postgres import new_database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap needs prlimit")

HEADROOM = 150 * limits.MB


@pytest.fixture(scope="module")
def server(postgres_url):
    with (
        new_database(postgres_url) as url,
        running_stash("--no-worker", postgres_dsn=url) as running,
    ):
        running.call("remember", content=prose(10 * limits.KB))  # Starts its threads.
        running.call("recall", query="harbour last week")
        process = psutil.Process(running.process.pid)
        cap = process.memory_info().data + HEADROOM
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        yield running


def prose(size):
    sentences = (f"Crate {number} left the harbour at dawn. " for number in range(size // 30 + 1))
    return "".join(sentences)[: size - 1] + "."


def assert_refused(response, limit):
    assert response.status_code in (400, 413)
    assert limit in response.json()["detail"]


def test_an_episode_holds_one_megabyte(server):
    assert_refused(server.post("remember", content=prose(limits.EPISODE_BYTES + 1)), "1 MB")
    ending = " The password hint is quokka."
    content = prose(limits.EPISODE_BYTES - len(ending)) + ending
    stored = server.call("remember", content=content, namespace="/long")
    assert server.call("recall", query="quokka", namespaces="/long")[0]["id"] == stored["id"]


def test_a_query_holds_thirty_two_kilobytes(server):
    assert_refused(server.post("recall", query=prose(limits.QUERY_BYTES + 1)), "32 KB")
    assert server.call("recall", query=prose(limits.QUERY_BYTES))


def test_a_request_holds_sixteen_megabytes(server):
    items = [{"content": prose(16 * limits.KB - 100)}] * limits.BATCH_ITEMS
    body = json.dumps({"items": items, "namespace": "/bulk"}).encode().ljust(limits.REQUEST_BYTES)
    assert_refused(server.http.post("/v1/remember_many", content=body + b" "), "16 MB")
    stored = server.http.post("/v1/remember_many", content=body)
    assert len(stored.json()["ids"]) == limits.BATCH_ITEMS


@pytest.mark.parametrize("path", ["/v1/remember", "/mcp"])
def test_a_body_of_unstated_length_is_not_kept_past_the_limit(server, path):
    chunks = (bytes(limits.MB) for _ in range(2 * HEADROOM // limits.MB))
    assert_refused(server.http.post(path, content=chunks), "16 MB")


def test_a_batch_holds_a_thousand_items(server):
    items = [{"content": "x"}] * (limits.BATCH_ITEMS + 1)
    assert_refused(server.post("remember_many", items=items), "1000")


def test_a_namespace_has_sixteen_segments(server):
    assert_refused(server.post("remember", content="x", namespace="/a" * 17), "16")
    assert server.call("remember", content="x", namespace=f"/{'a' * 64}" * 16)


def test_a_result_is_cut_and_says_so(server):
    items = [{"content": prose(500)}] * 300
    server.call("remember_many", items=items, namespace="/page")
    response = server.post("list_episodes", namespaces="/page", limit=1000)
    assert 0 < len(response.json()) < len(items)
    assert len(response.content) < 5 * limits.RESULT_TOKENS
    assert "cut" in response.headers["Stash-Notice"]
