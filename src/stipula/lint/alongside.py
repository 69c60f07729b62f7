"""Following a linked schema to all that speaks of the same value."""

from collections.abc import Iterator

from stipula.documents.pointers import Json
from stipula.schema.linked import Schema

_COMBINATORS = ("allOf", "anyOf", "oneOf")


def alongside(schema: Schema, node: Json) -> Iterator[dict[str, Json]]:
    """`node`, what it refers to and its branches, each once."""
    pending, seen = [node], set()
    while pending:
        current = pending.pop()
        if isinstance(current, dict) and id(current) not in seen:
            seen.add(id(current))
            yield current
            pending += (part for keyword in _COMBINATORS for part in current.get(keyword, ()))
            if "$ref" in current:
                pending.append(schema.target(current["$ref"]))


def properties_of(schema: Schema) -> dict[str, list[Json]]:
    """Each property of the root value, with every schema that declares it."""
    found: dict[str, list[Json]] = {}
    for part in alongside(schema, schema.root):
        for name, declared in part.get("properties", {}).items():
            found.setdefault(name, []).append(declared)
    return found
