"""The old and the new schema at a cause's places, cut down for a view side by side."""

from collections.abc import Hashable

from stipula.compare.causes.grouping import Group, grouped
from stipula.compare.causes.versions import Versions, declarations, schema_of, schemas_at
from stipula.contract.model import Contract
from stipula.documents.pointers import Json, to_pointer
from stipula.schema.linked import Schema
from stipula.schema.traversal import map_subschemas

_MOST_PLACES = 3
_BRANCHES = ("allOf", "anyOf", "oneOf")
_MOST_INLINED = 16
_PROSE = ("title", "description", "examples")


def excerpts_of(effects: Group, versions: Versions) -> tuple[Json, ...]:
    """Of the first few places that were edited in different ways."""
    places: dict[Hashable, Group] = {}
    for own in grouped(effects, lambda effect: (effect.holder, effect.is_of_property)).values():
        if own[0].action != "other" and len(places) < _MOST_PLACES:
            places.setdefault(frozenset(effect.signature for effect in own), own)
    excerpts = []
    for own in places.values():
        old, new = (
            (_properties if own[0].is_of_property else _keywords)(one, own) for one in versions
        )
        if old != new:
            subject, _, path = own[0].holder
            before, after = [one for one in old if one not in new], [n for n in new if n not in old]
            texts = {"old": _union(before or old), "new": _union(after or new)}
            excerpts.append({"subject": subject, "location": to_pointer(path), **texts})
    return tuple(excerpts)


def _properties(contract: Contract, effects: Group) -> list[Json]:
    """The object, with just the properties that were edited."""
    names = sorted({effect.name for effect in effects})
    nodes = [node for node in schemas_at(contract, effects[0].holder) if "properties" in node]
    parts = [
        {
            "properties": {
                n: _cut(node["properties"][n], 1) for n in names if n in node["properties"]
            },
            "required": [name for name in names if name in node.get("required", ())],
        }
        for node in nodes
    ]
    return [
        {key: value for key, value in part.items() if value or key == "properties"}
        for part in parts
    ]


def _keywords(contract: Contract, effects: Group) -> list[Json]:
    """The value's own schema. The branches of a union that changed stay as references."""
    holder = effects[0].holder
    if (schema := schema_of(contract, holder)) is None:
        return []
    is_union = any(effect.action == "variant" for effect in effects)
    nodes = declarations(contract, holder)
    return [_cut(_inlined(node, schema, is_union), 2 if is_union else 1) for node in nodes]


def _inlined(node: Json, schema: Schema, is_union: bool, steps: int = _MOST_INLINED) -> Json:
    if not isinstance(node, dict) or not steps:
        return node
    if "$ref" in node and isinstance(target := schema.target(node["$ref"]), dict):
        siblings = {key: value for key, value in node.items() if key != "$ref"}
        return _inlined(target, schema, is_union, steps - 1) | siblings
    # A union of one schema and null only makes that optional.
    for keyword in _BRANCHES:
        branches = node.get(keyword, ())
        if sum(branch != {"type": "null"} for branch in branches) == 1:
            inner = [_inlined(branch, schema, is_union, steps - 1) for branch in branches]
            return node | {keyword: inner}
    return node


def _cut(node: Json, depth: int) -> Json:
    """Without prose, and with what lies deeper than `depth` properties or items as `…`."""
    if not isinstance(node, dict):
        return node
    if not depth:
        return "…"
    own = {key: value for key, value in node.items() if key not in (*_PROSE, *_BRANCHES)}
    branches = {key: [_cut(one, depth) for one in node[key]] for key in _BRANCHES if key in node}
    return map_subschemas(own, lambda part: _cut(part, depth - 1)) | branches


def _union(nodes: list[Json]) -> Json:
    distinct = list({repr(node): node for node in nodes}.values())
    return {"anyOf": distinct[:_MOST_PLACES]} if distinct[1:] else next(iter(distinct), {})
