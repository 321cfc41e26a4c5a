import asyncio
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import replace

import psutil
import pytest

from benchmarks.service import running_stash
from benchmarks.sse_clients import Stream
from tests.support.infrastructure import unused_port
from tests.support.postgres import new_database
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def server(postgres_url):
    with (
        new_database(postgres_url) as url,
        running_stash("--no-worker", postgres_dsn=url) as running,
    ):
        yield running


def clients(server):
    return len(psutil.Process(server.process.pid).net_connections("tcp"))


def test_two_hundred_idle_streams_are_kept_alive_and_keep_nobody_waiting(server):
    with ExitStack() as stack:
        streams = [stack.enter_context(Stream(server)) for _ in range(200)]
        server.call("remember", content="Idle streams hold no database connection.")
        for stream in streams:
            stream.wait_for_keep_alive()
        assert not any(stream.call("list_goals").get("isError") for stream in streams[::20])
    eventually(lambda: clients(server) < 5)


def test_clients_that_vanish_in_the_middle_of_a_call_leave_nothing_behind(server):
    for number in range(40):
        stream = Stream(server)
        stream.send("tools/call", name="remember", arguments={"content": f"Gone {number}. " * 50})
        stream.vanish()
    eventually(lambda: stream.send("ping") == 404)
    eventually(lambda: clients(server) < 5)
    idle = 'stash_pool_connections{pool="main",state="busy"} 0.0'
    eventually(lambda: idle in server.http.get("/metrics").text)
    server.call("remember", content="Still served.")
    assert "Traceback" not in server.log.read_text()


def test_a_client_that_reads_nothing_is_dropped_and_others_are_served(server):
    with Stream(server) as stalled, Stream(server) as attentive:
        assert any(stalled.send("tools/list") != 202 for _ in range(2000))
        assert not attentive.call("list_goals").get("isError")


def test_a_client_reconnects_after_a_restart_without_a_new_handshake(serve):
    port = unused_port()
    before = serve("--no-worker", "--port", port)
    with Stream(before) as old:
        old.call("remember", content="Larkspur uses port 7311.")
        before.process.terminate()
        before.process.wait()
        after = serve("--no-worker", "--port", port)
        assert old.send("ping") == 404
    with Stream(after) as new:
        assert "7311" in new.call("list_episodes")["content"][0]["text"]


@asynccontextmanager
async def prefix_stripping_proxy(port):
    async def relay(reader, writer, rewrite):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(rewrite(data))

    def strip(data):
        if data.startswith((b"GET ", b"POST ")):
            method, path, rest = data.split(b" ", 2)
            path = path.removeprefix(b"/memory") if path.startswith(b"/memory/") else b"/absent"
            rest = rest.replace(b"\r\n", b"\r\nX-Forwarded-For: 127.0.0.1\r\n", 1)
            return b" ".join((method, path, rest))
        return data

    async def connect(reader, writer):
        upstream, to_upstream = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(relay(reader, to_upstream, strip), relay(upstream, writer, bytes))

    async with await asyncio.start_server(connect, "127.0.0.1") as proxy:
        yield f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}/memory"


async def test_both_transports_work_through_a_proxy_with_a_path_prefix(serve):
    server = serve("--no-worker", root_path="/memory")
    key = server.call("create_key", name="agent")["key"]
    async with prefix_stripping_proxy(server.http.base_url.port) as url:
        for transport in ("sse", "http"):
            async with replace(server, url=url).mcp(transport, key) as tools:
                assert await tools.call("remember", content=f"Sent by {transport}.")
