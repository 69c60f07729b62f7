"""Small OpenAPI documents for tests."""

from stipula import load
from stipula.contract.http import operations_of

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def ref(name, kind="schemas"):
    return {"$ref": f"#/components/{kind}/{name}"}


def record(*required, **properties):
    schema = {"type": "object", "properties": properties}
    return schema | {"required": list(required)} if required else schema


def content(schema, media_type="application/json", **fields):
    return {"content": {media_type: {"schema": schema, **fields}}}


def document(paths=None, version="3.1.0", **components):
    head = {"openapi": version, "info": {"title": "Depot", "version": "1"}}
    return head | {"paths": paths or {}, "components": components}


def operation_of(fields, path="/a", version="3.1.0", **components):
    return operations_of(load(document({path: {"post": fields}}, version, **components)))[0]
