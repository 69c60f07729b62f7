"""Applies the body of a PATCH to a stored thing. The thing itself is never changed."""

from typing import Any

from stipula.documents.equality import copy_json, same_json
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.pointers import from_pointer, to_pointer, value_at
from stipula.runtime.serving.refusals import Refusal


def apply_merge_patch(thing: JsonObject, patch: JsonObject) -> JsonObject:
    """Apply a merge patch (RFC 7386), in which objects merge and null removes a member."""
    merged: JsonObject = copy_json(thing)
    pending = [(merged, patch)]
    while pending:
        target, changes = pending.pop()
        for name, change in changes.items():
            if change is None:
                target.pop(name, None)
            elif isinstance(change, dict):
                if not isinstance(target.get(name), dict):
                    target[name] = {}
                pending.append((target[name], change))
            else:
                target[name] = change
    return merged


def apply_json_patch(thing: JsonObject, steps: JsonArray) -> JsonObject:
    """Apply a JSON Patch (RFC 6902). If one step cannot be taken, none is."""
    patched: JsonObject = copy_json(thing)
    for number, step in enumerate(steps, start=1):
        try:
            _take_step(patched, step)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Refusal(422, f"Step {number} of the patch does not apply.") from None
    return patched


def _take_step(thing: JsonObject, step: JsonObject) -> None:
    path = step["path"]
    match step["op"]:
        case "add":
            _add(thing, path, step["value"])
        case "remove":
            _remove(thing, path)
        case "replace":
            _remove(thing, path)
            _add(thing, path, step["value"])
        case "move":
            _add(thing, path, _remove(thing, step["from"]))
        case "copy":
            _add(thing, path, copy_json(value_at(thing, step["from"])))
        case "test" if same_json(value_at(thing, path), step["value"]):
            pass
        case _:
            raise ValueError(step["op"])


def _add(thing: JsonObject, pointer: str, value: Any) -> None:
    *parents, last = from_pointer(pointer)
    holder: Any = value_at(thing, to_pointer(parents))
    if not isinstance(holder, list):
        holder[last] = value
    elif last == "-":
        holder.append(value)
    else:
        holder.insert(int(last), value)


def _remove(thing: JsonObject, pointer: str) -> Any:
    *parents, last = from_pointer(pointer)
    holder: Any = value_at(thing, to_pointer(parents))
    if isinstance(holder, list):
        return holder.pop(int(last))
    return holder.pop(last)
