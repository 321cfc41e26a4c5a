"""The OpenAPI description of the REST interface."""

from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from stash import __version__
from stash.dispatch.registry import Operation, operations
from stash.dispatch.schemas import arguments_schema, rest_schema
from stash.operations.transfer import ImportFile
from stash.server.problems import PROBLEM_JSON

JSON_LINES = "application/x-ndjson"

_FILE = {"schema": {"type": "string", "format": "binary"}}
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
        }
        | _file_routes(results["import_pack", "serialization"]),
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


def _file_routes(imported: dict[str, Any]) -> dict[str, Any]:
    """Describe the two routes whose arguments are in the query, because the body is a file."""

    def route(operation: Operation, result: dict[str, Any]) -> dict[str, Any]:
        described = _describe(operation, result)
        del described["requestBody"]
        fields = arguments_schema(operation)["properties"].items()
        query = [{"name": name, "in": "query", "schema": schema} for name, schema in fields]
        return described | {"parameters": query}

    upload = route(replace(operations()["import_pack"], arguments=ImportFile), imported)
    upload["responses"]["200"]["content"][JSON_LINES] = _FILE
    upload |= {
        "operationId": "import_file",
        "description": f"Import a file of any format that Stash reads. With `Accept: {JSON_LINES}` "
        "the reply is lines of progress, and then the result or the failure.",
        "requestBody": {"required": True, "content": {"application/octet-stream": _FILE}},
    }
    download = route(operations()["export_pack"], {})
    download |= {"operationId": "export_file", "description": "Download a pack of any size."}
    download["responses"]["200"] = {
        "description": "The pack.",
        "headers": {n: {"schema": {"type": "string"}} for n in ("Stash-Records", "Stash-Sha256")},
        "content": {JSON_LINES: _FILE},
    }
    return {"/v1/files/import": {"post": upload}, "/v1/files/export": {"get": download}}
