"""The old and the new schema at a cause's places, cut down for a view side by side."""

from collections.abc import Hashable
from typing import Any

from stipula.compare.causes.effects import Group, group_by
from stipula.compare.causes.versions import Version, Versions
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.documents.pointers import to_pointer
from stipula.schema.linked import IGNORED, UNREAD, Schema
from stipula.schema.traversal import map_subschemas

_MOST_PLACES = 3
_MOST_INLINED = 16
_BRANCHES = ("allOf", "anyOf", "oneOf")
_PROSE = ("title", "description", "examples")


def find_excerpts(effects: Group, versions: Versions) -> tuple[JsonObject, ...]:
    """Cut out the schemas at the first few places that were edited in different ways."""
    places: dict[Hashable, Group] = {}
    for own in group_by(effects, lambda effect: (effect.holder, effect.is_of_property)).values():
        if own[0].action != "other" and len(places) < _MOST_PLACES:
            places.setdefault(frozenset(effect.signature for effect in own), own)

    excerpts = []
    for own in places.values():
        old = _cut_out(versions.old, own)
        new = _cut_out(versions.new, own)
        if old == new:
            continue
        holder = own[0].holder
        # Of several variants, show only those that differ.
        only_old = [node for node in old if node not in new]
        only_new = [node for node in new if node not in old]
        excerpt = {
            "subject": holder.subject,
            "location": to_pointer(holder.path),
            "old": _join(only_old or old),
            "new": _join(only_new or new),
        }
        excerpts.append(excerpt)
    return tuple(excerpts)


def _cut_out(version: Version, effects: Group) -> JsonArray:
    if effects[0].is_of_property:
        return _cut_out_properties(version, effects)
    holder = effects[0].holder
    schema = version.schema_of(holder)
    if schema is None:
        return []
    # The branches of a union that changed are shown, as references.
    depth = 1
    if any(effect.action == "variant" for effect in effects):
        depth = 2
    return [_shorten(_inline(node, schema), depth) for node in version.declarations_at(holder)]


def _cut_out_properties(version: Version, effects: Group) -> JsonArray:
    """Return the object's schemas, with just the properties that were edited."""
    names = sorted({effect.name for effect in effects})
    excerpts = []
    for node in version.schemas_at(effects[0].holder):
        if "properties" not in node:
            continue
        declared = node["properties"]
        shown = {name: _shorten(declared[name], 1) for name in names if name in declared}
        excerpt: JsonObject = {"properties": shown}
        required = [name for name in names if name in node.get("required", ())]
        if required:
            excerpt["required"] = required
        excerpts.append(excerpt)
    return excerpts


def _inline(node: JsonValue, schema: Schema, steps: int = _MOST_INLINED) -> JsonValue:
    """Replace a reference with its target, also inside "this or null"."""
    if not isinstance(node, dict) or not steps:
        return node
    if "$ref" in node:
        target = _inline(schema.target(node["$ref"]), schema, steps - 1)
        if isinstance(target, dict):
            return target | {key: value for key, value in node.items() if key != "$ref"}
    for keyword in _BRANCHES:
        branches = node.get(keyword, ())
        if sum(branch != {"type": "null"} for branch in branches) == 1:
            return node | {keyword: [_inline(branch, schema, steps - 1) for branch in branches]}
    return node


def _shorten(node: JsonValue, depth: int) -> Any:
    """Drop prose, and put an ellipsis for what lies deeper than `depth` properties or items."""
    if not isinstance(node, dict):
        return node
    if not depth:
        return "…"
    left_out = (*_PROSE, *_BRANCHES, IGNORED, UNREAD)
    own = {key: value for key, value in node.items() if key not in left_out}
    short = map_subschemas(own, lambda part: _shorten(part, depth - 1))
    assert isinstance(short, dict)
    for keyword in _BRANCHES:
        if keyword in node:
            short[keyword] = [_shorten(branch, depth) for branch in node[keyword]]
    # Linking has set these aside, but the reader knows them as keywords of this schema.
    return short | node.get(IGNORED, {})


def _join(nodes: JsonArray) -> JsonValue:
    distinct = list({repr(node): node for node in nodes}.values())
    if len(distinct) > 1:
        return {"anyOf": distinct[:_MOST_PLACES]}
    return next(iter(distinct), {})
