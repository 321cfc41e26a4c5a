"""Who gets in: loopback without keys, and key holders after the first one."""

import json

import httpx2
import pytest

from benchmarks.service import ToolError, bearer, environment_with, run_cli
from tests.support.postgres import execute
from tests.support.processes import eventually


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "memory.example"}, 403),
        ({"Host": "localhost.memory.example"}, 403),
        ({"Host": "memory.example@localhost"}, 403),
        ({"Origin": "https://memory.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "127.0.0.1"}, 403),
        ({"Forwarded": "for=127.0.0.1"}, 403),
    ],
    ids=str,
)
def test_without_keys_only_direct_loopback_requests_are_served(service, headers, status):
    assert service.http.post("/v1/list_goals", headers=headers).status_code == status
    assert service.http.get("/healthz", headers=headers).status_code == 200


def test_without_keys_it_will_not_listen_beyond_loopback(database_url):
    environment = environment_with(postgres_dsn=database_url)
    refused = run_cli("serve", "--host", "0.0.0.0", "--port", 0, environment=environment)
    assert refused.returncode == 1
    assert "stash keys create" in refused.stderr


def create_key(server, name, namespace="/", scope="admin"):
    created = server.cli("keys", "create", name, "--namespace", namespace, "--scope", scope)
    [key] = created.stdout.splitlines()
    return key


def test_from_the_first_key_on_everything_but_the_probes_needs_one(serve, database_url):
    server = serve("--no-worker", allowed_hosts="memory.example")
    allowed = {"Host": "memory.example", "X-Forwarded-For": "127.0.0.1"}
    assert server.http.post("/v1/list_goals", headers=allowed).status_code == 403

    root = create_key(server, "root")
    reader = server.call("create_key", root, name="reader", namespace="/ash", scope="read")["key"]
    for method, path in [
        ("POST", "/v1/list_goals"),
        ("POST", "/mcp"),
        ("POST", "/message"),
        ("GET", "/sse"),
        ("GET", "/metrics"),
        ("GET", "/openapi.json"),
    ]:
        assert server.http.request(method, path).status_code == 401
        assert server.http.request(method, path, headers=bearer("stash_0")).status_code == 401
    assert server.http.get("/readyz").status_code == 200
    assert server.post("remember", reader, content="x").status_code == 403
    assert server.http.get("/metrics", headers=bearer(reader)).status_code == 403
    assert server.http.get("/metrics", headers=bearer(root)).status_code == 200
    assert server.http.post("/v1/list_goals", headers=allowed | bearer(root)).status_code == 200
    other = server.http.post("/v1/list_goals", headers={"Host": "other.example"} | bearer(root))
    assert "STASH_ALLOWED_HOSTS" in other.json()["detail"]
    assert root not in str(execute(database_url, "SELECT k::text FROM stash.keys k"))

    for name in ("reader", "root"):
        server.call("revoke_key", root, name=name)
    assert server.post("list_goals").status_code == 401


def test_a_stream_belongs_to_its_key_and_ends_with_it(serve):
    server = serve("--no-worker")
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
    with httpx2.stream("GET", f"{server.url}/sse", timeout=60) as keyless:
        root = server.call("create_key", name="root", scope="admin")["key"]
        assert b"endpoint" in keyless.read()
    agent = server.call("create_key", root, name="agent")["key"]
    with httpx2.stream("GET", f"{server.url}/sse", headers=bearer(agent), timeout=60) as stream:
        data = (line[6:] for line in stream.iter_lines() if line.startswith("data: "))
        path = next(data)
        assert server.http.post(path, content=ping, headers=bearer(root)).status_code == 404
        assert server.http.post(path, content=ping, headers=bearer(agent)).status_code == 202
        assert json.loads(next(data))["result"] == {}
        server.call("revoke_key", root, name="agent")
        assert server.http.post(path, content=ping, headers=bearer(agent)).status_code == 401
        assert list(data) == []


async def test_a_key_over_its_rate_is_told_when_to_retry_and_others_go_on(serve):
    server = serve("--no-worker", rate_limit=5)
    root = server.call("create_key", name="root", scope="admin")["key"]
    busy, streaming = (server.call("create_key", root, name=name)["key"] for name in "ab")
    replies = (server.post("list_goals", busy) for _ in range(1000))
    refused = next(reply for reply in replies if reply.status_code == 429)
    assert refused.headers["Retry-After"] == "1"
    assert server.post("list_goals", root).is_success
    eventually(lambda: server.post("list_goals", busy).is_success)

    async with server.mcp("sse", streaming) as tools:

        async def flood():
            for _ in range(1000):
                await tools.call("list_goals")

        with pytest.raises(ToolError, match="Retry after"):
            await flood()
        assert (await tools.client.list_tools()).tools
