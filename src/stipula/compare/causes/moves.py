"""Tells, where that is plain, that a property which went and one which came are the same."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from stipula.compare.causes.effects import Effect
from stipula.compare.causes.versions import Version, Versions
from stipula.contract.http import Operation
from stipula.documents.json_types import JsonValue

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]+")


class Move(NamedTuple):
    """Some properties got other names, moved into a new object, or moved out of an old one."""

    kind: Literal["renamed", "wrapped", "unwrapped"]
    old: tuple[str, ...]
    new: tuple[str, ...]


class _Declaration(NamedTuple):
    """What the version that has a property or a parameter says about it."""

    effect: Effect
    schema: object
    """It is equal for equal schemas."""
    is_required: bool
    description: JsonValue


@lru_cache(maxsize=4096)  # each name that went is set against each that came
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def find_moves(effects: Sequence[Effect], versions: Versions, *, is_all: bool) -> list[Move]:
    """Find the moves among the effects in one object. With `is_all` their cause has no more."""
    went = {effect.name: effect for effect in effects if effect.action == "removed"}
    came = {effect.name: effect for effect in effects if effect.action == "added"}
    for name in went.keys() & came.keys():  # it passed from one variant to another
        del went[name], came[name]
    if not (went and came):
        return []
    moves = []
    for envelope, contents in _take_envelopes(came, went, nested=versions.new, flat=versions.old):
        moves.append(Move("wrapped", contents, (envelope,)))
    for envelope, contents in _take_envelopes(went, came, nested=versions.old, flat=versions.new):
        moves.append(Move("unwrapped", (envelope,), contents))
    return moves + _find_renames(list(went.values()), list(came.values()), versions, is_all)


def _take_envelopes(
    envelopes: dict[str, Effect], loose: dict[str, Effect], *, nested: Version, flat: Version
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each new object that holds some loose properties, and remove both from the tables."""
    for envelope in list(envelopes):
        holder = envelopes[envelope].holder
        inside: set[str] = set()
        for node in nested.schemas_at(holder, envelope):
            inside.update(node.get("properties", ()))
        contents = []
        for name in loose:
            if name not in inside:
                continue
            if nested.types_at(holder, envelope, name) & flat.types_at(holder, name):
                contents.append(name)
        # One name in common may be chance, unless nothing else was edited.
        if len(contents) > 1 or len(contents) == len(loose) == len(envelopes) == 1:
            del envelopes[envelope]
            for name in contents:
                del loose[name]
            yield envelope, tuple(contents)


def _find_renames(
    went: list[Effect], came: list[Effect], versions: Versions, is_all: bool
) -> list[Move]:
    old = [_read_declaration(effect, versions.old) for effect in went]
    new = [_read_declaration(effect, versions.new) for effect in came]
    is_sole = len(went) == len(came) == 1
    candidates = []
    for before, after in product(old, new):
        is_alike = _are_alike(before, after, is_sole)
        if is_alike or (is_all and _are_interchangeable(before, after, versions.old)):
            candidates.append(Move("renamed", (before.effect.name,), (after.effect.name,)))
    # A name that could pair in two ways pairs in none.
    ways_from = Counter(move.old for move in candidates)
    ways_to = Counter(move.new for move in candidates)
    return [move for move in candidates if ways_from[move.old] == ways_to[move.new] == 1]


def _are_alike(old: _Declaration, new: _Declaration, is_sole: bool) -> bool:
    """Tell whether names or descriptions show that two properties are one."""
    old_words = words_of(old.effect.name)
    new_words = words_of(new.effect.name)
    if old_words and "".join(old_words) == "".join(new_words):
        return True
    if old.schema != new.schema:
        return False
    if old.description and old.description == new.description:
        return True
    if set(old_words) <= set(new_words) or set(new_words) <= set(old_words):
        return is_sole or old.description == new.description
    return is_sole and not set(old_words).isdisjoint(new_words)


def _are_interchangeable(old: _Declaration, new: _Declaration, version: Version) -> bool:
    """Tell whether two properties with unrelated names differ in nothing else."""
    if not set(words_of(old.effect.name)).isdisjoint(words_of(new.effect.name)):
        return False
    if old._replace(effect=new.effect) != new:
        return False
    # Among several properties of one named type, that type tells nothing of kinship.
    own = set()
    others = set()
    for holder in version.schemas_at(old.effect.holder):
        for name, node in holder.get("properties", {}).items():
            if not isinstance(node, dict) or "$ref" not in node:
                continue
            if name == old.effect.name:
                own.add(node["$ref"])
            else:
                others.add(node["$ref"])
    return own.isdisjoint(others)


def _read_declaration(effect: Effect, version: Version) -> _Declaration:
    if effect.aspect:
        old_schema, new_schema, was_required, is_required = effect.finding.facts.digests
        description = version.description_at(effect.holder, effect.name)
        if effect.action == "removed":
            return _Declaration(effect, old_schema, was_required == "true", description)
        return _Declaration(effect, new_schema, is_required == "true", description)

    operation = version.contract.subjects.get(effect.holder.subject)
    if isinstance(operation, Operation):
        for one in operation.parameters.values():
            if one.side.name == effect.finding.part:
                return _Declaration(effect, one.side.written, one.required, one.description)
    return _Declaration(effect, object(), False, None)
