"""Sums up what a schema says about the surface of a value.

A summary tells the branches of a union apart without going deep into the value. A value's kind is
the Python type that stands for its JSON type, and every number has the kind `float`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from types import NoneType
from typing import NamedTuple

from ...documents.json_types import JsonArray, JsonObject, JsonValue
from .definitions import UNIONS, Definitions, is_false, list_types

_KINDS: dict[str, type] = {
    "object": dict,
    "array": list,
    "string": str,
    "number": float,
    "boolean": bool,
    "null": NoneType,
}
_KINDS_BY_TYPE = {kind: kind for kind in _KINDS.values()} | {int: float, Decimal: float}
# A summary looks through this many unions inside each other, and no further.
_NESTED_UNIONS = 4

Tags = dict[str, JsonArray]
"""Properties by their names, each with the only values that it may have."""


def kind_of(value: object) -> type:
    # Whatever is not JSON here is a model, and so an object.
    return _KINDS_BY_TYPE.get(type(value), dict)


def find_kinds(node: JsonObject) -> set[type]:
    """Return the kinds that the keyword `type` of `node` names."""
    return {_KINDS.get(name, float) for name in list_types(node)}


def is_listed(value: object, values: JsonArray) -> bool:
    """Tell whether `values` holds `value`. Unlike with `in`, `True` is not `1`."""
    return any(other == value and kind_of(other) is kind_of(value) for other in values)


def iterate_value_lists(node: JsonObject) -> Iterator[JsonArray]:
    """Yield the values that `const` allows, and those that `enum` allows."""
    if "const" in node:
        yield [node["const"]]
    if "enum" in node:
        yield node["enum"]


@dataclass(eq=False)
class BranchSummary:
    """The kinds of value that a schema allows, and what it says about the keys of an object."""

    kinds: set[type] = field(default_factory=lambda: set(_KINDS.values()))
    fixed: Tags = field(default_factory=dict)
    """The properties that are limited to listed values."""
    typed: dict[str, set[type]] = field(default_factory=dict)
    """The properties that are limited to some kinds."""
    required: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    allowed: set[str] | None = None
    """The only keys that an object may have, or None if it may have any."""

    def has_kind_of(self, value: object) -> bool:
        return kind_of(value) in self.kinds

    def may_accept(self, value: object) -> bool:
        """Return False only if the schema is sure to reject the value."""
        if not isinstance(value, dict):
            return self.has_kind_of(value)
        if dict not in self.kinds or not self.required <= value.keys():
            return False
        if self.allowed is not None and not value.keys() <= self.allowed:
            return False
        for name, values in self.fixed.items():
            if name in value and not is_listed(value[name], values):
                return False
        typed_names = value.keys() & self.typed.keys()
        return all(kind_of(value[name]) in self.typed[name] for name in typed_names)

    def count_declared(self, value: object) -> int:
        """Count the keys of `value` that the schema declares."""
        if not isinstance(value, dict):
            return 0
        return len(self.declared.intersection(value))


def name_kinds(summaries: Sequence[BranchSummary]) -> list[str]:
    """List the JSON types that any of the summaries allows. An integer counts as a number."""
    kinds: set[type] = set()
    for summary in summaries:
        kinds |= summary.kinds
    return [name for name, kind in _KINDS.items() if kind in kinds]


def find_shared_tags(summaries: Sequence[BranchSummary]) -> Tags:
    """Find the properties that all the summaries limit, with every value that one of them lists."""
    tags: Tags = {}
    if not summaries:
        return tags
    for name in summaries[0].fixed:
        if all(name in summary.fixed for summary in summaries):
            tags[name] = []
            for summary in summaries:
                tags[name] += summary.fixed[name]
    return tags


def find_telling_tags(summaries: Sequence[BranchSummary]) -> Tags:
    """Find the shared tags that tell some of the summaries apart, the most telling first."""
    tags = find_shared_tags(summaries)
    overlaps = {name: _count_overlap(summaries, name) for name in tags}
    telling = [name for name in tags if overlaps[name] < len(summaries)]
    telling.sort(key=lambda name: overlaps[name])
    return {name: tags[name] for name in telling}


def find_meant(summaries: Sequence[BranchSummary], value: object) -> list[BranchSummary]:
    """Find the branches that a value points to: by its type, then its tags, and last its keys."""
    meant = [summary for summary in summaries if summary.has_kind_of(value)]
    if not isinstance(value, dict):
        return meant
    for name in find_telling_tags(meant):
        if _count_overlap(meant, name) == len(meant):
            continue  # The tags before it have left only branches that agree on this one.
        if name not in value:
            if all(name in summary.required for summary in meant):
                return meant
            continue
        tagged = [summary for summary in meant if is_listed(value[name], summary.fixed[name])]
        if not tagged:
            return meant
        meant = tagged
    if len(meant) <= 1:
        return meant
    likeness = {summary: _measure_likeness(summary, value) for summary in meant}
    best = max(likeness.values())
    return [summary for summary in meant if likeness[summary] == best]


def _count_overlap(summaries: Sequence[BranchSummary], name: str) -> int:
    """Count the most summaries that list one same value of a property. For a perfect tag, one."""
    counts: Counter[str] = Counter()
    for summary in summaries:
        counts.update({repr(value) for value in summary.fixed[name]})
    return max(counts.values(), default=0)


class _Likeness(NamedTuple):
    """How well an object matches a branch. The earlier fields weigh more."""

    matched_constants: int
    declared_keys: int
    may_be_accepted: bool


def _measure_likeness(summary: BranchSummary, value: JsonObject) -> _Likeness:
    matched = 0
    for name, values in summary.fixed.items():
        if len(values) == 1 and name in value and is_listed(value[name], values):
            matched += 1
    return _Likeness(matched, summary.count_declared(value), summary.may_accept(value))


class _Summarised(NamedTuple):
    node: JsonValue
    """It is held so that no other object can come to have its id."""
    summary: BranchSummary


class BranchSummaries:
    """Sums up each subschema when it is first needed, and keeps its summary."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._known: dict[tuple[int, int], _Summarised] = {}

    def of(self, node: JsonValue, nested_unions: int = _NESTED_UNIONS) -> BranchSummary:
        key = (id(node), nested_unions)
        if key not in self._known:
            self._known[key] = _Summarised(node, self._summarise(node, nested_unions))
        return self._known[key].summary

    def _summarise(self, node: JsonValue, nested_unions: int) -> BranchSummary:
        summary = BranchSummary()
        if is_false(node):
            summary.kinds.clear()
        for part in self._definitions.conjuncts(node):
            self._narrow(summary, part)
            for keyword in UNIONS:
                if nested_unions and keyword in part:
                    branches = [self.of(branch, nested_unions - 1) for branch in part[keyword]]
                    _narrow_to_union(summary, branches)
        return summary

    def _narrow(self, summary: BranchSummary, part: JsonObject) -> None:
        if "type" in part:
            summary.kinds &= find_kinds(part)
        for values in iterate_value_lists(part):
            summary.kinds &= {kind_of(value) for value in values}
        properties = part.get("properties", {})
        summary.required.update(part.get("required", ()))
        summary.declared.update(properties)
        if is_false(part.get("additionalProperties")) and "patternProperties" not in part:
            summary.allowed = set(properties)
        for name, schema in properties.items():
            self._narrow_property(summary, name, schema)

    def _narrow_property(self, summary: BranchSummary, name: str, schema: JsonValue) -> None:
        for part in self._definitions.conjuncts(schema):
            if "type" in part:
                summary.typed[name] = find_kinds(part)
            for values in iterate_value_lists(part):
                # Each list holds all the valid values, so the shortest says the most.
                if name not in summary.fixed or len(values) <= len(summary.fixed[name]):
                    summary.fixed[name] = values


def _narrow_to_union(summary: BranchSummary, branches: list[BranchSummary]) -> None:
    """Add to `summary` what holds whichever of the branches a value takes."""
    kinds: set[type] = set()
    for branch in branches:
        kinds |= branch.kinds
    summary.kinds &= kinds
    objects = [branch for branch in branches if dict in branch.kinds]
    if not objects:
        return
    summary.fixed = find_shared_tags(objects) | summary.fixed
    required_by_all = set(objects[0].required)
    for branch in objects:
        summary.declared |= branch.declared
        required_by_all &= branch.required
    summary.required |= required_by_all
