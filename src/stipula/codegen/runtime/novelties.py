"""Marks what a reader let pass in a value, and finds those parts again for the user."""

from collections.abc import Sequence
from inspect import get_annotations
from typing import Any, NamedTuple

from pydantic import MISSING, BaseModel

from ...schema.explaining.violations import Path, Violation
from .tolerance import Novelty
from .unknown import UNKNOWN_TYPES, Excuse, ExcusedFields, Unknown
from .values import collect_given, get_excuses


class _Part(NamedTuple):
    path: Path
    value: Any


def mark_new_values(value: Any, novelties: Sequence[Novelty]) -> Any:
    """Turn new enum values and variants into `Unknown`s, in a copy that is ours to change."""
    # In a list of its own, the value itself can be replaced as any of its parts can.
    holder = [value]
    for novelty in novelties:
        if novelty.is_value:
            _mark_new_value(holder, (0, *novelty.path))
    return holder[0]


def _mark_new_value(container: Any, path: Path) -> None:
    for step in path[:-1]:
        container = container[step]
        if type(container) not in (dict, list):
            return  # It is a model or an `Unknown`, and so has its marks already.
    value = container[path[-1]]
    if type(value) in UNKNOWN_TYPES:
        container[path[-1]] = UNKNOWN_TYPES[type(value)](value)


def excuse_new_keys(built: Any, novelties: Sequence[Novelty]) -> None:
    """Note each novelty that is no value on the nearest object around it."""
    for novelty in novelties:
        if novelty.keyword == "oneOf":
            _note_excuse(built, novelty.path, novelty.excuse)
        elif not novelty.is_value:
            _note_excuse(built, novelty.path[:-1], novelty.excuse)


def excuse_misfits(built: Any, misfits: Sequence[Violation]) -> None:
    """Note each misfit on the nearest object around it."""
    for misfit in misfits:
        _note_excuse(built, misfit.path, Excuse(misfit.path, "misfit"))


def find_concerned(built: Any, violations: Sequence[Violation]) -> list[BaseModel]:
    """Find all the objects around the places of some violations, and the outermost inside them."""
    concerned: list[BaseModel] = []
    for violation in violations:
        *around, part = _follow(built, violation.path)
        concerned += [value for value in around if isinstance(value, BaseModel)]
        pending = [part]
        for value in pending:  # The list grows meanwhile.
            if isinstance(value, BaseModel):
                concerned.append(value)
            else:
                pending += _get_members(value).values()
    return concerned


def _note_excuse(built: Any, place: Path, excuse: Excuse) -> None:
    """Note an excuse on the last object on the way to `place`."""
    trail = _follow(built, place)
    for depth in reversed(range(len(trail))):
        holder = trail[depth]
        if isinstance(holder, BaseModel):
            excuses = get_excuses(holder) | {Excuse(excuse.path[depth:], excuse.kind)}
            fields = ExcusedFields(holder.model_fields_set, excuses)
            object.__setattr__(holder, "__pydantic_fields_set__", fields)
            return


def _follow(value: Any, path: Path) -> list[Any]:
    """List `value` and its part at each step of `path`. A part that is absent is `MISSING`."""
    trail = [value]
    for step in path:
        if isinstance(value, list | tuple) and isinstance(step, int):
            value = value[step]
        else:
            value = _get_members(value).get(step, MISSING)
        trail.append(value)
    return trail


def _get_members(value: object) -> dict[Any, Any]:
    """Return what a model, dict or list holds, by wire name or by index."""
    if isinstance(value, BaseModel):
        return collect_given(value)
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return {}


def unknown_parts(value: object) -> dict[Path, Any]:
    """Return the parts of `value` that the contract does not declare, by their paths in wire names.

    These are properties, enum values and variants; an open object may hold some and still be
    valid. Of a value that was read leniently they are also the parts that do not fit, and a
    required one that is absent is listed as `MISSING`.
    """
    found: dict[Path, Any] = {}
    pending = [_Part((), value)]
    while pending:
        part = pending.pop()
        if part.path in found:
            continue
        if isinstance(part.value, Unknown):
            found[part.path] = part.value
            continue
        if isinstance(part.value, BaseModel):
            for path, unknown in _find_own_unknowns(part.value).items():
                found[part.path + path] = unknown
        for step, member in reversed(_get_members(part.value).items()):
            pending.append(_Part((*part.path, step), member))
    return found


def _find_own_unknowns(instance: BaseModel) -> dict[Path, Any]:
    """Find the undeclared keys of one object, and the misfits that are noted on it."""
    found: dict[Path, Any] = {}
    excuses = get_excuses(instance)
    is_map = "__pydantic_extra__" in get_annotations(type(instance))
    for key, value in (instance.model_extra or {}).items():
        if not is_map or Excuse((key,), "new key") in excuses:
            found[(key,)] = value
    misfits = [excuse.path for excuse in excuses if excuse.kind == "misfit"]
    for path in sorted(misfits, key=repr):
        value = _follow(instance, path)[-1]
        if not isinstance(value, BaseModel):  # An object lists its own.
            found[path] = value
    return found
