"""Short ways to write schemas and to read reports."""

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.sources.loading import load

STRING, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}


def record(*required, closed=False, **properties):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return schema | ({"additionalProperties": False} if closed else {})


def variant(kind, *required, **properties):
    return record("kind", *required, kind={"const": kind}, **properties)


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def findings(old, new, direction="input", **policy):
    return compare(load(old), load(new), Policy(direction=direction, **policy)).findings


def summary(old, new, direction="input", **policy):
    return [(f.verdict, f.rule, f.location) for f in findings(old, new, direction, **policy)]


def witnesses(old, new, direction="input", **policy):
    return [f.witness["value"] for f in findings(old, new, direction, **policy) if f.witness]
