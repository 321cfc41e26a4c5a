"""JSON Schemas of arguments, flat because real MCP clients reject anything else."""

from typing import Any

from stash.dispatch.registry import Operation

_KEPT = ("type", "description", "enum", "default", "required", "minimum", "maximum")
_LARGEST_STATED_BOUND = 1_000_000
_USER = {"type": "string", "description": "Act for the user with this id, in that user's memory."}


def arguments_schema(operation: Operation) -> dict[str, Any]:
    schema = operation.arguments.model_json_schema()
    flat = _flatten(schema, schema.get("$defs", {}))
    flat.pop("description", None)
    return flat


def rest_schema(operation: Operation) -> dict[str, Any]:
    """The arguments with `user`, which programs need and agents' tool lists can do without."""
    schema = arguments_schema(operation)
    if operation.takes_user:
        schema["properties"]["user"] = _USER
    return schema


def _flatten(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "anyOf" in schema:
        [chosen] = [option for option in schema["anyOf"] if option.get("type") != "null"]
        schema = {**chosen, **schema}
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], **schema}
    flat = {key: schema[key] for key in _KEPT if schema.get(key) is not None}
    if flat.get("maximum", 0) > _LARGEST_STATED_BOUND:
        del flat["maximum"]
    if flat["type"] == "array":
        flat["items"] = _flatten(schema["items"], definitions)
    if flat["type"] == "object":
        required = schema.get("required", [])
        fields = sorted(schema["properties"].items(), key=lambda field: field[0] not in required)
        flat["properties"] = {name: _flatten(field, definitions) for name, field in fields}
    return flat
