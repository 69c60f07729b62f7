"""Fits a thing that a client has stored to the schema of a response."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stipula.calls.mock.samples import Samples
from stipula.documents.equality import copy_json
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.wire.paging import has_type, simplify_name

_ENVELOPES = ("data", "result", "item")


class _Part(NamedTuple):
    value: Any
    cursor: SchemaCursor


def find_envelope(cursor: SchemaCursor, noun: str) -> list[str]:
    """Give the path of the thing in a body such as `{"data": …}` or `{"pet": …}`, if it has one.

    `noun` is the name of the thing's collection, such as `pets`.
    """
    if "id" in cursor.names:
        return []
    for name in cursor.names:
        # Without its last letter, `category` is the start of `categories`.
        stem = simplify_name(name)[:-1]
        is_named = name in _ENVELOPES or (len(stem) > 1 and simplify_name(noun).startswith(stem))
        if is_named and cursor.child(name).names:
            return [name]
    return []


def fit_thing(samples: Samples, thing: JsonObject, cursor: SchemaCursor) -> JsonValue:
    """Give a copy that has what the schema requires, and only what it declares.

    So a response never shows a `writeOnly` password, which its schema does not declare.
    """
    shown: JsonObject = copy_json(thing)
    pending = [_Part(shown, cursor)]
    while pending:
        value, here = pending.pop()
        if isinstance(value, list):
            pending += [_Part(item, here.child(index)) for index, item in enumerate(value)]
        elif isinstance(value, dict) and here.names:
            _keep_declared(value, here)
            pending += [_Part(member, here.child(name)) for name, member in value.items()]
            _add_required(samples, value, here)

    if samples.fits(cursor.schema, shown):
        return shown
    _replace_misfits(samples, shown, cursor)
    if samples.fits(cursor.schema, shown):
        return shown
    return _add_to_sample(samples, shown, cursor)


def rename_members(members: JsonObject, cursor: SchemaCursor) -> JsonObject:
    """Spell names as a schema does. A form's `FriendlyName` is a response's `friendly_name`."""
    declared = {simplify_name(name): name for name in cursor.names}
    renamed = {}
    for name, member in members.items():
        if name not in cursor.names:
            name = declared.get(simplify_name(name), name)
        renamed[name] = member
    return renamed


def _keep_declared(value: JsonObject, cursor: SchemaCursor) -> None:
    renamed = rename_members(value, cursor)
    value.clear()
    for name, member in renamed.items():
        # An undeclared name has a schema only where the object invites further members.
        if name in cursor.names or cursor.child(name).nodes:
            value[name] = member


def _add_required(samples: Samples, value: JsonObject, cursor: SchemaCursor) -> None:
    for node in _choose_branches(samples, value, cursor):
        for name in node.get("required", ()):
            if name not in value:
                value[name] = _make_absent(samples, name, cursor.child(name))


def _choose_branches(
    samples: Samples, value: JsonObject, cursor: SchemaCursor
) -> Sequence[JsonObject]:
    """Of a union, keep the branches that the value's members belong to, so that none is blended."""
    branches = samples.list_variants(cursor)
    fitting = [nodes for nodes in branches if not _contradicts(nodes, value)] or branches
    return max(fitting, key=lambda nodes: _count_declared(nodes, value), default=[])


def _contradicts(nodes: Sequence[JsonObject], value: JsonObject) -> bool:
    for node in nodes:
        for name, schema in node.get("properties", {}).items():
            if name in value and isinstance(schema, dict):
                allowed = schema.get("enum", [schema.get("const", value[name])])
                if value[name] not in allowed:
                    return True
    return False


def _count_declared(nodes: Sequence[JsonObject], value: JsonObject) -> int:
    return sum(name in node.get("properties", ()) for node in nodes for name in value)


def _make_absent(samples: Samples, name: str, cursor: SchemaCursor) -> JsonValue:
    """Fill in a member that nobody has set: with null or `[]` if it may be, or a made-up value."""
    if has_type(cursor, "null") and samples.fits(cursor.schema, None):
        return None
    if has_type(cursor, "array") and samples.fits(cursor.schema, []):
        return []
    sample = samples.build(cursor.schema, name)
    return sample and sample.value


def _replace_misfits(samples: Samples, shown: JsonObject, cursor: SchemaCursor) -> None:
    """Make up each member that does not fit the response.

    A request may name an owner by an id, say, where the response holds the whole owner.
    """
    for name, member in shown.items():
        child = cursor.child(name)
        if name in cursor.names and not samples.fits(child.schema, member):
            sample = samples.build(child.schema, name)
            shown[name] = sample and sample.value


def _add_to_sample(samples: Samples, shown: JsonObject, cursor: SchemaCursor) -> JsonValue:
    """Start from a valid value, and put in each member that leaves it valid."""
    sample = samples.build(cursor.schema, "")
    if sample is None or not isinstance(sample.value, dict):
        return shown
    valid = sample.value
    for name, member in shown.items():
        if samples.fits(cursor.schema, valid | {name: member}):
            valid = valid | {name: member}
    return valid
