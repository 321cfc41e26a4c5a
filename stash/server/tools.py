"""The operations as MCP tools, and the profile as a resource, for any transport."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json

from stash import __version__
from stash.dispatch.invoke import invoke
from stash.dispatch.registry import Operation, operations
from stash.dispatch.schemas import arguments_schema
from stash.domain.access import Caller, Scope
from stash.domain.errors import NotFoundError, StashError
from stash.runtime import Runtime

Context = ServerRequestContext[Any, Any]

_PROFILE_URI = "stash://profile"
_PROFILE: dict[str, Any] = {
    "name": "profile",
    "description": "The user's pins, health facts, rules, identity and preferences.",
    "mime_type": "text/markdown",
}


def build_mcp_server(
    runtime: Runtime, identify: Callable[[Context], Awaitable[Caller]]
) -> Server[Any]:
    audiences = ("core",) if runtime.settings.tools == "core" else ("core", "agents")
    offered = {name: op for name, op in operations().items() if op.audience in audiences}

    @cache
    def tools() -> dict[str, types.Tool]:
        return {name: _as_tool(operation) for name, operation in offered.items()}

    def names(context: Context) -> list[str]:
        """A connection over HTTP may ask for fewer tools, with `?tools=core`."""
        core_only = context.request is not None and context.request.state.tools == "core"
        return [name for name, op in offered.items() if op.audience == "core" or not core_only]

    async def list_tools(context: Context, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tools()[name] for name in names(context)])

    async def run(context: Context, name: str, given: dict[str, Any]) -> types.CallToolResult:
        try:
            caller = await identify(context)
            if name not in names(context):
                raise NotFoundError(f"There is no tool {name[:64]!r}. List the tools again.")
            reply = await invoke(runtime, caller, name, given)
        except StashError as error:
            return _result(str(error), is_error=True)
        notice = [" ".join(reply.notices)] if reply.notices else []
        return _result(to_json(reply.result).decode(), *notice)

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # A vanishing client cancels every await here, even a rollback's, so the call runs apart.
        return await asyncio.shield(run(context, params.name, params.arguments or {}))

    async def list_resources(context: Context, params: Any) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[types.Resource(uri=_PROFILE_URI, **_PROFILE)])

    async def list_templates(context: Context, params: Any) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(uri_template=_PROFILE_URI + "/{+namespace}", **_PROFILE)
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            caller = await identify(context)
            if not f"{params.uri}/".startswith(f"{_PROFILE_URI}/"):
                raise NotFoundError(f"There is no such resource. Read {_PROFILE_URI}.")
            given = {"namespaces": [unquote(params.uri.removeprefix(_PROFILE_URI)) or "/"]}
            reply = await asyncio.shield(invoke(runtime, caller, "profile", given))
        except StashError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        text = types.TextResourceContents(
            uri=params.uri, mime_type=_PROFILE["mime_type"], text=reply.result["text"]
        )
        return types.ReadResourceResult(contents=[text])

    server: Server[Any] = Server(
        "stash",
        version=__version__,
        instructions=(files("stash.prompts") / "instructions.md").read_text("utf-8"),
        get_tool_input_schema=lambda name: tools()[name].input_schema if name in offered else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )
    server.middleware.clear()  # Tracing, which costs time on each call and has no exporter here.
    return server


def _as_tool(operation: Operation) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=arguments_schema(operation),
        annotations=types.ToolAnnotations(
            read_only_hint=operation.scope is Scope.READ,
            destructive_hint=operation.destructive,
            open_world_hint=False,
        ),
    )


def _result(*texts: str, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text) for text in texts], is_error=is_error
    )
