"""Looks up what the two versions say at a place."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from stipula.compare.causes.effects import Holder
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema

_BRANCHES = ("allOf", "anyOf", "oneOf")


class Versions(NamedTuple):
    old: Contract
    new: Contract


def schema_of(contract: Contract, holder: Holder) -> Schema | None:
    subject = contract.subjects.get(holder.subject)
    return subject.schemas.get(holder.side) if subject else None


def declarations(contract: Contract, holder: Holder, *steps: str) -> list[Json]:
    """The schemas that the variants of its parent give a value. None for an unknown place."""
    if (schema := schema_of(contract, holder)) is None:
        return []
    nodes = [schema.root]
    for step in (*holder.path, *steps):
        nodes = [child for node in _applied(nodes, schema) for child in _children(node, step)]
    return nodes


def schemas_at(contract: Contract, holder: Holder, *steps: str) -> list[dict[str, Json]]:
    """The declarations, and all that they refer to or branch into, the nearest first."""
    schema = schema_of(contract, holder)
    return _applied(declarations(contract, holder, *steps), schema) if schema else []


def types_at(contract: Contract, holder: Holder, *steps: str) -> set[str]:
    """Without null. Empty only where nothing is declared."""
    nodes = schemas_at(contract, holder, *steps)
    types = [node["type"] for node in nodes if "type" in node]
    names = {name for one in types for name in ([one] if isinstance(one, str) else one)}
    return names - {"null"} or ({"any"} if nodes else set())


def annotation(contract: Contract, holder: Holder, name: str, keyword: str) -> Json:
    return next((n[keyword] for n in schemas_at(contract, holder, name) if keyword in n), None)


def node_at(contract: Contract, definition: str | None, path: tuple[str | int, ...]) -> Json:
    """A node of a shared definition, or None."""
    with suppress(LookupError, TypeError):
        node = contract.definitions[definition or ""]
        for step in path:
            node = node[step]
        return node
    return None


def _applied(nodes: list[Json], schema: Schema) -> list[dict[str, Json]]:
    return in_place_subschemas({"allOf": nodes}, schema.definitions, _BRANCHES)[1:]


def _children(node: dict[str, Json], step: str) -> Iterator[Json]:
    if step in node.get("properties", ()):
        yield node["properties"][step]
    elif step == "*":
        yield from (node[key] for key in ("items", "additionalProperties") if key in node)
