import json
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from benchmarks.service import ToolError, Tools, environment_with


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["sse", "http"])
async def test_an_agent_stores_and_lists(service, transport, mode):
    namespace = f"/transports/{transport}-{mode}"
    async with service.mcp(transport, mode=mode) as tools:
        stored = await tools.call("remember", content="12345", namespace=namespace)
        [episode] = await tools.call("list_episodes", namespaces=namespace, limit="5")
        with pytest.raises(ToolError, match="content: give a value"):
            await tools.call("remember", namespace=namespace)
        with pytest.raises(ToolError, match="no tool 'create_key'"):
            await tools.call("create_key", name="mine")
        assert "briefing" in tools.client.instructions
    assert (episode["id"], episode["content"]) == (stored["id"], "12345")


async def test_stdio_serves_the_same_tools(database_url):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "stash", "stdio"],
        env=environment_with(postgres_dsn=database_url),
    )
    async with Client(server) as client:
        tools = Tools(client)
        await tools.call("remember", content="Larkspur uses port 7311.")
        [episode] = await tools.call("list_episodes")
    assert episode["content"] == "Larkspur uses port 7311."


def walk(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from walk(child)


CORE_TOOLS = "briefing complete_goal correct create_goal forget recall remember set_context"
OTHER_TOOLS = """
abandon_goal clear_context confirm_hypothesis consolidate create_causal_link create_failure
create_hypothesis create_namespace delete_failure explain get_context init link_facts
list_causal_links list_contradictions list_episodes list_failures list_goals list_hypotheses
list_namespaces pin profile query_facts query_graph query_patterns query_relationships
reject_hypothesis remember_many resolve_contradiction stats test_hypothesis trace_causal_chain"""


async def test_the_tools_keep_the_names_that_agents_know(service, serve):
    offers = ((service, f"{CORE_TOOLS} {OTHER_TOOLS}"), (serve(tools="core"), CORE_TOOLS))
    for server, names in offers:
        async with server.mcp() as tools:
            listed = (await tools.client.list_tools()).tools
        assert sorted(tool.name for tool in listed) == sorted(names.split())


async def test_published_tools_are_flat_and_brief(service):
    async with service.mcp() as tools:
        listed = (await tools.client.list_tools()).tools
        assert len(tools.client.instructions.encode()) < 2000
    assert 0 < len(listed) <= 40
    for tool in listed:
        assert 0 < len(tool.description.encode()) < 2000
        assert tool.annotations.read_only_hint is not None
        assert tool.annotations.destructive_hint is not None
        for schema in walk(tool.input_schema):
            assert isinstance(schema["type"], str)
            assert not {"$ref", "$defs", "anyOf", "pattern", "maxLength"} & set(schema)
            assert (schema["type"] == "array") == ("items" in schema)
        assert all(field["description"] for field in tool.input_schema["properties"].values())


async def test_a_notice_is_a_second_text_item_or_a_header(service):
    arguments = {"content": "postgres://svc:FAKEpass123@db.example/app", "namespace": "/notices"}
    async with service.mcp() as tools:
        result = await tools.client.call_tool("remember", arguments)
    assert "masked" in result.content[1].text
    assert "masked" in service.post("remember", **arguments).headers["Stash-Notice"]


def tool_call(name, **arguments):
    params = {"name": name, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def test_unstorable_characters_are_cleaned_on_every_http_transport(service):
    arguments = {"content": "a\0b \ud83d c 😀", "namespace": "/cleaning"}
    message = tool_call("remember", **arguments)
    assert service.http.post("/v1/remember", content=json.dumps(arguments)).is_success
    assert service.http.post("/mcp/", content=message, headers=JSON).is_success
    # No handshake, as from a client that has reconnected after a restart.
    with httpx2.stream("GET", f"{service.url}/sse") as stream:
        data = (line[6:] for line in stream.iter_lines() if line.startswith("data: "))
        assert service.http.post(next(data), content=message, headers=JSON).status_code == 202
        assert not json.loads(next(data))["result"].get("isError")
    stored = service.call("list_episodes", namespaces="/cleaning")
    assert [episode["content"] for episode in stored] == ["ab \ufffd c 😀"] * 3


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/remember", b"{", 400, "not valid JSON"),
        ("/v1/remember", b"[]", 400, "JSON object"),
        ("/v1/remember", b"[" * 100_000, 400, "nested too deeply"),
        ("/v1/remembr", b"{}", 404, "Did you mean remember?"),
        ("/v1/remember", b" " * (16 * 2**20 + 1), 413, "16 MB"),
        ("/mcp", b" " * (16 * 2**20 + 1), 413, "16 MB"),
        ("/message?session_id=0", b"{}", 404, "Open /sse again"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_failures_are_problem_documents(service, path, body, status, cause):
    response = service.http.post(path, content=body)
    assert response.status_code == status
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]


def test_openapi_describes_arguments_and_results(service):
    document = service.http.get("/openapi.json").json()
    remember = document["paths"]["/v1/remember"]["post"]
    assert remember["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "content"
    ]
    result = remember["responses"]["200"]["content"]["application/json"]["schema"]["$ref"]
    assert document["components"]["schemas"][result.rpartition("/")[2]]["required"] == [
        "id",
        "message",
        "related",
    ]


def test_probes_and_metrics(service):
    service.call("list_namespaces")
    assert [service.http.get(path).text for path in ("/livez", "/healthz", "/readyz")] == [
        "ok",
        "ok",
        "ready",
    ]
    metrics = service.http.get("/metrics").text
    assert 'stash_build_info{version="' in metrics
    assert 'stash_operation_duration_seconds_count{operation="list_namespaces"}' in metrics
