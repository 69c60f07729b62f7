"""Tells, where that is plain, that a property which went and one which came are the same."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stipula.compare.causes.effects import Effect, aspect_of
from stipula.compare.causes.versions import Versions, annotation, schemas_at, types_at
from stipula.contract.http import Operation
from stipula.contract.model import Contract
from stipula.documents.pointers import Json

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+")


class Move(NamedTuple):
    kind: Literal["renamed", "wrapped", "unwrapped"]
    old: tuple[str, ...]
    new: tuple[str, ...]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def moves_in(effects: Sequence[Effect], versions: Versions, *, is_all: bool) -> list[Move]:
    """Those among the effects in one object. `is_all` if their cause has no other edits."""
    went = {effect.name: effect for effect in effects if effect.action == "removed"}
    came = {effect.name: effect for effect in effects if effect.action == "added"}
    for name in went.keys() & came.keys():  # it passed from one variant to another
        del went[name], came[name]
    if not (went and came):
        return []
    moves = []
    for name in list(came):
        if inner := _held(went, versions.old, versions.new, name, len(came)):
            moves.append(Move("wrapped", inner, (name,)))
            went = {key: effect for key, effect in went.items() if key not in inner}
            del came[name]
    for name in list(went):
        if inner := _held(came, versions.new, versions.old, name, len(went)):
            moves.append(Move("unwrapped", (name,), inner))
            came = {key: effect for key, effect in came.items() if key not in inner}
            del went[name]
    is_sole = len(went) == len(came) == 1
    declarations = {
        effect: _declaration(effect, versions, version)
        for version, effects in enumerate((went, came))
        for effect in effects.values()
    }
    pairs = [
        (old, new)
        for old in went
        for new in came
        if _is_renamed(went[old], came[new], declarations, is_sole, is_all, versions)
    ]
    for old, new in pairs:
        if sum(old == before or new == after for before, after in pairs) == 1:
            moves.append(Move("renamed", (old,), (new,)))
    return moves


def _held(
    effects: dict[str, Effect], flat: Contract, nested: Contract, envelope: str, rivals: int
) -> tuple[str, ...]:
    """The names that `nested` has inside `envelope`. One may be chance, unless it is all."""
    if not effects:
        return ()
    holder = next(iter(effects.values())).holder
    inside = {n for one in schemas_at(nested, holder, envelope) for n in one.get("properties", ())}
    held = tuple(
        name
        for name in filter(inside.__contains__, effects)
        if types_at(nested, holder, envelope, name) & types_at(flat, holder, name)
    )
    return held if len(held) > 1 or len(effects) == rivals == 1 else ()


def _is_renamed(
    went: Effect,
    came: Effect,
    declarations: Mapping[Effect, tuple[Json, bool, Json]],
    is_sole: bool,
    is_all: bool,
    versions: Versions,
) -> bool:
    old_words, new_words = words_of(went.name), words_of(came.name)
    if old_words and "".join(old_words) == "".join(new_words):
        return True
    old_schema, was_required, before = declarations[went]
    new_schema, is_required, after = declarations[came]
    if old_schema != new_schema:
        return False
    if before and before == after:
        return True
    if set(old_words) <= set(new_words) or set(new_words) <= set(old_words):
        return is_sole or before == after
    if not set(old_words).isdisjoint(new_words):
        return is_sole
    return (
        is_all and (before, was_required) == (after, is_required) and not _has_peers(went, versions)
    )


def _has_peers(went: Effect, versions: Versions) -> bool:
    """Among several properties of one named type, that type tells nothing of kinship."""
    references = [
        (name, node["$ref"])
        for holder in schemas_at(versions.old, went.holder)
        for name, node in holder.get("properties", {}).items()
        if isinstance(node, dict) and "$ref" in node
    ]
    own = {reference for name, reference in references if name == went.name}
    return any(reference in own for name, reference in references if name != went.name)


def _declaration(effect: Effect, versions: Versions, version: int) -> tuple[Json, bool, Json]:
    """Its schema, whether it is required, and its description."""
    contract, constraints = versions[version], effect.finding.facts.constraints
    if aspect_of(effect.finding):
        # The variant, digests of the old and new schemas, and whether each version requires it.
        description = annotation(contract, effect.holder, effect.name, "description")
        return constraints[1 + version], constraints[3 + version], description
    operation = contract.subjects.get(effect.holder.subject)
    parameters = operation.parameters.values() if isinstance(operation, Operation) else ()
    for parameter in parameters:
        if parameter.side.name == effect.finding.part:
            return parameter.side.written, parameter.required, parameter.description
    return version, False, None
