"""A small tool list and a small API, and recordings of them."""

import copy
import json

from click.testing import CliRunner

from stipula.calls.recorded.impact import with_impact
from stipula.cli import cli
from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.sources.loading import load

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tools(**inputs):
    return {"tools": [{"name": name, "inputSchema": schema} for name, schema in inputs.items()]}


def write_calls(path, calls):
    """Each is a line, or a subject and an input."""
    lines = (c if isinstance(c, dict) else {"subject": c[0], "input": c[1]} for c in calls)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def read_calls(path):
    lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return [{k: v for k, v in line.items() if k not in ("format", "time")} for line in lines]


def impact(old, new, recording, **policy):
    old, new, policy = load(old), load(new), Policy(**policy)
    return with_impact(compare(old, new, policy), old, new, policy, [recording])


def hits(report):
    return {(f.rule, f.location): f.calls for f in report.findings if f.calls is not None}


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def _json(schema, **more):
    return {"content": {"application/json": {"schema": schema, **more}}}


_PET = {"$ref": "#/components/schemas/Pet"}
_API = {
    "openapi": "3.0.3",
    "info": {"title": "Pets", "version": "1"},
    "servers": [{"url": "https://pets.example/v1"}],
    "paths": {
        "/pets": {
            "get": {
                "parameters": [
                    {"name": "limit", "in": "query", "schema": {**INTEGER, "maximum": 100}},
                    {"name": "tag", "in": "query", "schema": {"type": "array", "items": STRING}},
                ],
                "responses": {
                    "200": {"description": "", **_json({"type": "array", "items": _PET})}
                },
            },
            "post": {
                "security": [{"key": []}],
                "requestBody": {"required": True, **_json(_PET)},
                "responses": {
                    "201": {"description": "", **_json(_PET, example={"id": 1, "name": "Rex"})},
                    "422": {"description": "", **_json(record("why", why=STRING))},
                },
            },
        },
        "/pets/mine": {"get": {"responses": {"204": {"description": ""}}}},
        "/pets/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": INTEGER}],
            "get": {
                "responses": {"200": {"description": "", **_json(_PET)}, "404": {"description": ""}}
            },
            "delete": {"responses": {"204": {"description": ""}}},
        },
    },
    "components": {
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Pets"}},
        "schemas": {
            "Pet": record(
                "id",
                "name",
                id={**INTEGER, "readOnly": True},
                name={**STRING, "maxLength": 20, "example": "Tom"},
                chip={**STRING, "writeOnly": True, "pattern": "^[0-9]{6}$"},
            )
        },
    },
}


def pets():
    return copy.deepcopy(_API)
