"""What a schema says of a value's surface. It tells a union's branches apart without going deep."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType

from .schemas import Definitions, Json, is_false

_KINDS = {
    "object": dict,
    "array": list,
    "string": str,
    "number": float,
    "boolean": bool,
    "null": NoneType,
}
_KIND_OF = {kind: kind for kind in _KINDS.values()} | {int: float}
_NESTED_UNIONS = 4


def _kind(value: Json) -> type:
    """Whatever is not JSON here is a model, and so an object."""
    return _KIND_OF.get(type(value), dict)


def is_listed(value: Json, values: Sequence[Json]) -> bool:
    """As `in`, but `True` is not `1`."""
    return any(other == value and _kind(other) is _kind(value) for other in values)


@dataclass(eq=False)
class Outline:
    kinds: set[type] = field(default_factory=lambda: set(_KINDS.values()))
    fixed: dict[str, list[Json]] = field(default_factory=dict)
    """The properties that are limited to listed values."""
    typed: dict[str, set[type]] = field(default_factory=dict)
    """The properties that are limited to some kinds."""
    required: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)
    allowed: set[str] | None = None

    def has_kind_of(self, value: Json) -> bool:
        return _kind(value) in self.kinds

    def may_accept(self, value: Json) -> bool:
        """False only if the schema rejects the value."""
        if not isinstance(value, dict):
            return self.has_kind_of(value)
        return (
            dict in self.kinds
            and self.required <= value.keys()
            and (self.allowed is None or value.keys() <= self.allowed)
            and all(is_listed(value[x], values) for x, values in self.fixed.items() if x in value)
            and all(_kind(value[x]) in self.typed[x] for x in value.keys() & self.typed.keys())
        )


def kind_names(outlines: Sequence[Outline]) -> list[str]:
    """The JSON types that any of the outlines has. An integer counts as a number."""
    return [name for name, kind in _KINDS.items() if any(kind in x.kinds for x in outlines)]


def tags_of(outlines: Sequence[Outline]) -> dict[str, list[Json]]:
    """The properties that all of the outlines limit, with every value that one of them lists."""
    return {
        name: [value for outline in outlines for value in outline.fixed[name]]
        for first in outlines[:1]
        for name in first.fixed
        if all(name in outline.fixed for outline in outlines)
    }


def meant_for(outlines: Sequence[Outline], value: Json) -> list[Outline]:
    """Those that a value points to: by its type, then by its tags, and last by its keys."""
    meant = [outline for outline in outlines if outline.has_kind_of(value)]
    if not isinstance(value, dict):
        return meant
    for name in sorted(tags_of(meant), key=lambda name: _most_sharing(meant, name)):
        if _most_sharing(meant, name) < len(meant):
            if name not in value and not all(name in outline.required for outline in meant):
                continue
            tagged = [x for x in meant if name in value and is_listed(value[name], x.fixed[name])]
            if not tagged:
                return meant
            meant = tagged
    if len(meant) == 1:
        return meant
    ranks = [_rank(outline, value) for outline in meant]
    best = max(ranks, default=None)
    return [outline for outline, rank in zip(meant, ranks, strict=True) if rank == best]


def _most_sharing(outlines: Sequence[Outline], name: str) -> int:
    """How many outlines list the same value of a property, at worst. For a true tag, one."""
    counts = Counter(text for x in outlines for text in set(map(repr, x.fixed[name])))
    return max(counts.values(), default=0)


def _rank(outline: Outline, value: dict[str, Json]) -> tuple[int, int, bool]:
    constants = {name: values for name, values in outline.fixed.items() if len(values) == 1}
    matched = sum(is_listed(value[name], constants[name]) for name in constants.keys() & value)
    return matched, len(outline.declared.intersection(value)), outline.may_accept(value)


class Outlines:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        # Each entry holds its node, so that no other object can come to have the same id.
        self._known: dict[tuple[int, int], tuple[Json, Outline]] = {}

    def of(self, node: Json, nested_unions: int = _NESTED_UNIONS) -> Outline:
        key = (id(node), nested_unions)
        if key not in self._known:
            outline = Outline(kinds=set()) if is_false(node) else Outline()
            for part in self._definitions.conjuncts(node):
                self._narrow(outline, part)
                for keyword in part.keys() & {"anyOf", "oneOf"} if nested_unions else ():
                    _narrow_to_one(outline, [self.of(x, nested_unions - 1) for x in part[keyword]])
            self._known[key] = node, outline
        return self._known[key][1]

    def _narrow(self, outline: Outline, part: Mapping[str, Json]) -> None:
        if "type" in part:
            outline.kinds &= _named_kinds(part["type"])
        for values in _listed(part):
            outline.kinds &= set(map(_kind, values))
        properties = part.get("properties", {})
        outline.required.update(part.get("required", ()))
        outline.declared.update(properties)
        if is_false(part.get("additionalProperties")) and "patternProperties" not in part:
            outline.allowed = set(properties)
        for name, schema in properties.items():
            for limit in self._definitions.conjuncts(schema):
                if "type" in limit:
                    outline.typed[name] = _named_kinds(limit["type"])
                for values in _listed(limit):
                    outline.fixed[name] = min(values, outline.fixed.get(name, values), key=len)


def _named_kinds(names: str | list[str]) -> set[type]:
    return {_KINDS.get(name, float) for name in ([names] if isinstance(names, str) else names)}


def _narrow_to_one(outline: Outline, branches: list[Outline]) -> None:
    objects = [branch for branch in branches if dict in branch.kinds]
    outline.kinds &= {kind for branch in branches for kind in branch.kinds}
    outline.fixed = tags_of(objects) | outline.fixed
    outline.declared.update(*(branch.declared for branch in objects))
    if objects:
        outline.required |= set.intersection(*(branch.required for branch in objects))


def _listed(part: Mapping[str, Json]) -> Iterator[list[Json]]:
    if "const" in part:
        yield [part["const"]]
    if "enum" in part:
        yield part["enum"]
