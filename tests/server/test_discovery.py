"""What a client is told that the server offers."""

import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from stash.dispatch.registry import operations


@pytest.mark.parametrize(
    ("path", "connect"), [("mcp", streamable_http_client), ("sse", sse_client)]
)
async def test_a_connection_can_choose_the_core_tools(service, path, connect):
    async def offered(query):
        async with Client(connect(f"{service.url}/{path}{query}")) as client:
            other = await client.call_tool("list_hypotheses", {})
            return {tool.name for tool in (await client.list_tools()).tools}, not other.is_error

    core = {name for name, operation in operations().items() if operation.audience == "core"}
    assert await offered("?tools=core") == (core, False)
    everything, answered = await offered("")
    assert (everything > core, answered) == (True, True)


def test_an_unknown_set_of_tools_is_explained(service):
    assert "?tools=core" in service.http.post("/mcp?tools=few", json={}).json()["detail"]


def test_the_file_routes_work_as_openapi_describes_them(service):
    paths = service.http.get("/openapi.json").json()["paths"]
    upload, download = paths["/v1/files/import"]["post"], paths["/v1/files/export"]["get"]
    query = {"namespace": "/described", "name": "note.md", "dry_run": False}
    assert query.keys() <= {parameter["name"] for parameter in upload["parameters"]}
    [sent] = upload["requestBody"]["content"]
    imported = service.http.post(
        "/v1/files/import", params=query, content=b"Kiln 4.", headers={"Content-Type": sent}
    )
    assert imported.headers["content-type"] in upload["responses"]["200"]["content"]
    assert "namespaces" in {parameter["name"] for parameter in download["parameters"]}
    pack = service.http.get("/v1/files/export", params={"namespaces": "/described"})
    assert "Kiln 4." in pack.text
    assert pack.headers["content-type"] in download["responses"]["200"]["content"]
    assert all(name in pack.headers for name in download["responses"]["200"]["headers"])
