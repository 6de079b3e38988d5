"""The OpenAPI description, made from the table of calls and the shapes that check their bodies."""

import re
from typing import Any

from pydantic import TypeAdapter

from mfdash import __version__
from mfdash.service.calls import Call
from mfdash.service.parameters import DESCRIBED

OPEN_PATHS = ("/api/health/live", "/api/health/ready")
_ERRORS = {
    "400": "The request is not valid, and nothing was changed. The text says why.",
    "401": "The key is missing or wrong.",
}
_WRITE_ERRORS = {"413": "The body is too large.", "503": "The store can't be written. It is safe to try again."}
_API_VERSION = {"name": "X-API-Version", "in": "header", "schema": {"enum": ["1", "2"]}, "description": "2 for scores."}


def description(calls: list[Call]) -> dict[str, Any]:
    shapes = {shape for call in calls for shape in (*call.reply, call.body) if shape}
    found, shared = TypeAdapter.json_schemas(
        [(shape, "validation", shape) for shape in shapes], ref_template="#/components/schemas/{model}"
    )
    schemas = {shape: schema for (shape, _), schema in found.items()}
    paths: dict[str, dict[str, Any]] = {}
    for call in calls:
        paths.setdefault(call.path.replace(":path", ""), {})[call.method.lower()] = _operation(call, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "mfdash", "version": __version__, "summary": "The core of Gorse's REST API."},
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-API-Key"}},
        },
    }


def _operation(call: Call, schemas: dict[TypeAdapter, Any]) -> dict[str, Any]:
    names = re.findall(r"{(\w+)", call.path)
    parameters = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in names]
    for name in call.parameters:
        parameters.append(
            {"name": name, "in": "query", "schema": DESCRIBED[name][0], "description": DESCRIBED[name][1]}
        )
    forms = [schemas[shape] for shape in call.reply]
    reply = _content(forms[0] if len(forms) == 1 else {"anyOf": forms}) if forms else {}
    errors = {} if call.path in OPEN_PATHS else _ERRORS | (_WRITE_ERRORS if call.method != "GET" else {})
    return {
        "summary": call.answer.__doc__,
        "parameters": parameters + [_API_VERSION] * (len(forms) > 1),
        "responses": {"200": {"description": "Done.", **reply}}
        | {status: {"description": text} for status, text in errors.items()},
        **({"requestBody": {"required": True, **_content(schemas[call.body])}} if call.body else {}),
        **({"security": []} if call.path in OPEN_PATHS else {}),
    }


def _content(schema: Any) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
