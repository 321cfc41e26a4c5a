"""The operations as `POST /v1/{operation}`."""

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from stash.dispatch.invoke import Reply, invoke
from stash.runtime import Runtime
from stash.server.auth import caller_of
from stash.server.bodies import decode_json, read_body
from stash.server.openapi import openapi_document


def respond(reply: Reply) -> Response:
    notice = " ".join(reply.notices).encode("unicode_escape").decode()
    headers = {"Stash-Notice": notice} if notice else None
    return Response(to_json(reply.result), headers=headers, media_type="application/json")


def routes(runtime: Runtime) -> list[BaseRoute]:
    async def call(request: Request) -> Response:
        caller = await caller_of(runtime, request)
        given = decode_json(await read_body(request) or b"{}")
        return respond(await invoke(runtime, caller, request.path_params["operation"], given))

    async def specification(request: Request) -> Response:
        await caller_of(runtime, request)
        document = openapi_document(runtime.settings.root_path)
        return Response(to_json(document), media_type="application/json")

    return [
        Route("/v1/{operation}", call, methods=["POST"]),
        Route("/openapi.json", specification),
    ]
