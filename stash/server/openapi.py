"""The OpenAPI description of the REST interface."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from stash import __version__
from stash.dispatch.registry import Operation, operations
from stash.dispatch.schemas import rest_schema
from stash.server.problems import PROBLEM_JSON

_PROBLEM = {
    "type": "object",
    "required": ["title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string", "description": "The cause and the remedy."},
    },
}
_NOTICE = {
    "description": "Says that the result was cut, degraded or had a credential masked.",
    "schema": {"type": "string"},
}


@cache
def openapi_document(root_path: str) -> dict[str, Any]:
    results, shared = TypeAdapter.json_schemas(
        [(name, "serialization", TypeAdapter(op.result)) for name, op in operations().items()],
        ref_template="#/components/schemas/{model}",
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Stash", "version": __version__},
        "servers": [{"url": root_path or "/"}],
        "security": [{"key": []}, {}],
        "paths": {
            f"/v1/{name}": {"post": _describe(operation, results[name, "serialization"])}
            for name, operation in operations().items()
        },
        "components": {
            "schemas": {**shared["$defs"], "Problem": _PROBLEM},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: Operation, result: dict[str, Any]) -> dict[str, Any]:
    return {
        "operationId": operation.name,
        "description": operation.description,
        "tags": [operation.scope],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": rest_schema(operation)}},
        },
        "responses": {
            "200": {
                "description": "The result.",
                "headers": {"Stash-Notice": _NOTICE},
                "content": {"application/json": {"schema": result}},
            },
            "default": {
                "description": "A failure.",
                "content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}},
            },
        },
    }
