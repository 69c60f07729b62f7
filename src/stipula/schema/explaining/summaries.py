"""What a schema says of a value's surface. It tells a union's branches apart without going deep."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from types import NoneType

from .definitions import Definitions, Json, is_false

_KINDS = {
    "object": dict,
    "array": list,
    "string": str,
    "number": float,
    "boolean": bool,
    "null": NoneType,
}
_KIND_OF = {kind: kind for kind in _KINDS.values()} | {int: float, Decimal: float}
_NESTED_UNIONS = 4


def kind_of(value: Json) -> type:
    """Whatever is not JSON here is a model, and so an object."""
    return _KIND_OF.get(type(value), dict)


def is_listed(value: Json, values: Sequence[Json]) -> bool:
    """As `in`, but `True` is not `1`."""
    return any(other == value and kind_of(other) is kind_of(value) for other in values)


@dataclass(eq=False)
class BranchSummary:
    kinds: set[type] = field(default_factory=lambda: set(_KINDS.values()))
    fixed: dict[str, list[Json]] = field(default_factory=dict)
    """The properties that are limited to listed values."""
    typed: dict[str, set[type]] = field(default_factory=dict)
    """The properties that are limited to some kinds."""
    required: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    allowed: set[str] | None = None

    def has_kind_of(self, value: Json) -> bool:
        return kind_of(value) in self.kinds

    def may_accept(self, value: Json) -> bool:
        """False only if the schema rejects the value."""
        if not isinstance(value, dict):
            return self.has_kind_of(value)
        return (
            dict in self.kinds
            and self.required <= value.keys()
            and (self.allowed is None or value.keys() <= self.allowed)
            and all(is_listed(value[x], values) for x, values in self.fixed.items() if x in value)
            and all(kind_of(value[x]) in self.typed[x] for x in value.keys() & self.typed.keys())
        )


def kind_names(summaries: Sequence[BranchSummary]) -> list[str]:
    """The JSON types that any of the summaries has. An integer counts as a number."""
    return [name for name, kind in _KINDS.items() if any(kind in x.kinds for x in summaries)]


def tags_of(summaries: Sequence[BranchSummary]) -> dict[str, list[Json]]:
    """The properties that all of the summaries limit, with every value that one of them lists."""
    return {
        name: [value for summary in summaries for value in summary.fixed[name]]
        for first in summaries[:1]
        for name in first.fixed
        if all(name in summary.fixed for summary in summaries)
    }


def true_tags(summaries: Sequence[BranchSummary]) -> dict[str, list[Json]]:
    """Those of their tags that tell some of them apart, the most telling first."""
    tags = tags_of(summaries)
    sharing = {name: _most_sharing(summaries, name) for name in tags}
    return {
        x: tags[x] for x in sorted(tags, key=sharing.__getitem__) if sharing[x] < len(summaries)
    }


def meant_for(summaries: Sequence[BranchSummary], value: Json) -> list[BranchSummary]:
    """Those that a value points to: by its type, then by its tags, and last by its keys."""
    meant = [summary for summary in summaries if summary.has_kind_of(value)]
    if not isinstance(value, dict):
        return meant
    for name in true_tags(meant):
        if _most_sharing(meant, name) < len(meant):
            if name not in value and not all(name in summary.required for summary in meant):
                continue
            tagged = [x for x in meant if name in value and is_listed(value[name], x.fixed[name])]
            if not tagged:
                return meant
            meant = tagged
    if len(meant) == 1:
        return meant
    ranks = [_rank(summary, value) for summary in meant]
    best = max(ranks, default=None)
    return [summary for summary, rank in zip(meant, ranks, strict=True) if rank == best]


def _most_sharing(summaries: Sequence[BranchSummary], name: str) -> int:
    """How many summaries list the same value of a property, at worst. For a true tag, one."""
    counts = Counter(text for x in summaries for text in set(map(repr, x.fixed[name])))
    return max(counts.values(), default=0)


def _rank(summary: BranchSummary, value: dict[str, Json]) -> tuple[int, int, bool]:
    constants = {name: values for name, values in summary.fixed.items() if len(values) == 1}
    matched = sum(is_listed(value[name], constants[name]) for name in constants.keys() & value)
    return matched, len(summary.declared.intersection(value)), summary.may_accept(value)


class BranchSummaries:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        # Each entry holds its node, so that no other object can come to have the same id.
        self._known: dict[tuple[int, int], tuple[Json, BranchSummary]] = {}

    def of(self, node: Json, nested_unions: int = _NESTED_UNIONS) -> BranchSummary:
        key = (id(node), nested_unions)
        if key not in self._known:
            summary = BranchSummary(kinds=set()) if is_false(node) else BranchSummary()
            for part in self._definitions.conjuncts(node):
                self._narrow(summary, part)
                for keyword in part.keys() & {"anyOf", "oneOf"} if nested_unions else ():
                    _narrow_to_one(summary, [self.of(x, nested_unions - 1) for x in part[keyword]])
            self._known[key] = node, summary
        return self._known[key][1]

    def _narrow(self, summary: BranchSummary, part: Mapping[str, Json]) -> None:
        if "type" in part:
            summary.kinds &= named_kinds(part["type"])
        for values in listed_in(part):
            summary.kinds &= set(map(kind_of, values))
        properties = part.get("properties", {})
        summary.required.update(part.get("required", ()))
        summary.declared.update(properties)
        if is_false(part.get("additionalProperties")) and "patternProperties" not in part:
            summary.allowed = set(properties)
        for name, schema in properties.items():
            for limit in self._definitions.conjuncts(schema):
                if "type" in limit:
                    summary.typed[name] = named_kinds(limit["type"])
                for values in listed_in(limit):
                    summary.fixed[name] = min(values, summary.fixed.get(name, values), key=len)


def named_kinds(names: str | list[str]) -> set[type]:
    return {_KINDS.get(name, float) for name in ([names] if isinstance(names, str) else names)}


def _narrow_to_one(summary: BranchSummary, branches: list[BranchSummary]) -> None:
    objects = [branch for branch in branches if dict in branch.kinds]
    summary.kinds &= {kind for branch in branches for kind in branch.kinds}
    summary.fixed = tags_of(objects) | summary.fixed
    summary.declared.update(*(branch.declared for branch in objects))
    if objects:
        summary.required |= set.intersection(*(branch.required for branch in objects))


def listed_in(part: Mapping[str, Json]) -> Iterator[list[Json]]:
    if "const" in part:
        yield [part["const"]]
    if "enum" in part:
        yield part["enum"]
