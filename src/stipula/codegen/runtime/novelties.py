"""Marking the novelties of a value that is read tolerantly, and finding them again."""

from collections.abc import Iterator, Sequence
from inspect import get_annotations
from typing import Any

from pydantic import BaseModel

from ...schema.explaining.violations import Path
from .tolerance import Novelty
from .unknown import AS_UNKNOWN, ToleratedFields, Unknown
from .values import given


def mark_values(value: Any, novelties: Sequence[Novelty]) -> Any:
    """Turn new enum values and variants into `Unknown`s, in a copy that is ours to change."""
    holder = [value]
    for novelty in (novelty for novelty in novelties if novelty.is_value):
        parent: Any = holder
        *steps, last = 0, *novelty.path
        for step in steps:
            parent = parent[step] if type(parent) in (dict, list) else None
        if type(parent) in (dict, list) and type(parent[last]) in AS_UNKNOWN:
            parent[last] = AS_UNKNOWN[type(parent[last])](parent[last])
    return holder[0]


def mark_objects(built: Any, novelties: Sequence[Novelty]) -> None:
    """Note each other novelty on the nearest object around it."""
    for novelty in (novelty for novelty in novelties if not novelty.is_value):
        parts, path = [built], novelty.path
        for step in path if novelty.keyword == "oneOf" else path[:-1]:
            inside: Any = given(parts[-1]) if isinstance(parts[-1], BaseModel) else parts[-1]
            parts.append(inside[step])
        for depth, part in reversed(list(enumerate(parts))):
            if isinstance(part, BaseModel):
                fields = part.model_fields_set
                paths = {path[depth:], *getattr(fields, "paths", ())}
                object.__setattr__(part, "__pydantic_fields_set__", ToleratedFields(fields, paths))
                break


def unknown_parts(value: object) -> dict[Path, Any]:
    """The properties, enum values and variants in `value` that the contract does not declare.

    Each is listed by its path, in wire names. An open object may hold some and still be valid.
    """
    return dict(_unknown_parts(value, ()))


def _unknown_parts(value: object, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, Unknown):
        yield path, value
    elif isinstance(value, BaseModel):
        is_map = "__pydantic_extra__" in get_annotations(type(value))
        undeclared = {} if is_map else value.model_extra or {}
        forbidden = getattr(value.model_fields_set, "paths", ())
        for key, part in given(value).items():
            if key in undeclared or (key in (value.model_extra or ()) and (key,) in forbidden):
                yield (*path, key), part
            else:
                yield from _unknown_parts(part, (*path, key))
    elif isinstance(value, dict | list | tuple):
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unknown_parts(part, (*path, step))
