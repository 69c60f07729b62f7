"""Splits what several subschemas say of one value into the alternatives that it can be."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from stipula.codegen.catalog import Catalog
from stipula.codegen.naming import pascal
from stipula.documents.pointers import Json
from stipula.schema.explaining.definitions import is_false
from stipula.schema.linked import definition_name

TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")

_UNIONS = ("oneOf", "anyOf")
_STRUCTURE = frozenset(
    {"const", "enum", "items", "patternProperties", "prefixItems", "properties", *_UNIONS}
)
_MAX_VARIANTS = 256  # unions side by side multiply; past this, the later ones give no types


class Owner(NamedTuple):
    """What the classes inside a subschema are named after."""

    key: str
    """The definition that it is written in."""
    name: str

    def extended(self, suffix: str) -> "Owner":
        return Owner(self.key, self.name + suffix)


class OwnedSchema(NamedTuple):
    node: Json
    owner: Owner


@dataclass(frozen=True)
class Variant:
    """One alternative: a definition as it is, or all of `parts` at once."""

    reference: str | None = None
    parts: tuple[OwnedSchema, ...] = ()
    """Objects only, with `$ref` and `allOf` unfolded."""
    branches: tuple[Json, ...] = ()
    """The branch that was taken of each union."""
    label: str = ""
    """What tells it from the other alternatives in a class name, if anything must."""
    split: frozenset[tuple[int, str]] = frozenset()

    def values(self, keyword: str) -> list[Json]:
        return [part.node[keyword] for part in self.parts if keyword in part.node]

    def types(self) -> list[str]:
        allowed = set(TYPES)
        for named in self.values("type"):
            names = {named} if isinstance(named, str) else set(named)
            allowed &= names | ({"integer"} if "number" in names else set())
        return [name for name in TYPES if name in allowed]

    def declared(self) -> set[str]:
        return {name for properties in self.values("properties") for name in properties}


class Splitter:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def definition(self, key: str) -> OwnedSchema:
        return OwnedSchema(self.catalog.definitions[key], Owner(key, self.catalog.names[key]))

    def variants(self, parts: Sequence[OwnedSchema]) -> list[Variant]:
        if (key := self.sole_reference(parts)) is not None:
            return [Variant(reference=key)]
        return self.merged_variants(parts)

    def merged_variants(self, parts: Sequence[OwnedSchema]) -> list[Variant]:
        return list(self._split(Variant(), parts, _MAX_VARIANTS))

    def sole_reference(self, parts: Sequence[OwnedSchema]) -> str | None:
        """The one definition that gives `parts` all their structure, if there is one."""
        nodes = [node for node, _ in self.unfold(parts, follow=False) if isinstance(node, dict)]
        keys = {definition_name(node["$ref"]) for node in nodes if "$ref" in node}
        return keys.pop() if len(keys) == 1 and not any(map(_has_structure, nodes)) else None

    def unfold(self, parts: Iterable[OwnedSchema], *, follow: bool = True) -> list[OwnedSchema]:
        """`parts` and what they require by `allOf` and, if `follow`, by `$ref`: each once."""
        found: dict[int, OwnedSchema] = {}
        pending = list(parts)[::-1]
        while pending:
            node, owner = part = pending.pop()
            if found.setdefault(id(node), part) is part and isinstance(node, dict):
                pending += (OwnedSchema(inner, owner) for inner in reversed(node.get("allOf", ())))
                if follow and "$ref" in node:
                    pending.append(self.definition(definition_name(node["$ref"])))
        return list(found.values())

    def _split(
        self, so_far: Variant, more: Sequence[OwnedSchema], budget: int
    ) -> Iterator[Variant]:
        parts = self.unfold([*so_far.parts, *more])
        if any(is_false(part.node) for part in parts):
            return
        variant = replace(so_far, parts=tuple(part for part in parts if part.node is not True))
        union = next(self._open_unions(variant), None)
        if union is None or (so_far.branches and len(union[0].node[union[1]]) > budget):
            yield variant
            return
        (node, owner), keyword = union
        variant = replace(variant, split=variant.split | {(id(node), keyword)})
        for branch, label in zip(node[keyword], self._labels(node[keyword], owner), strict=True):
            part = OwnedSchema(branch, owner.extended(label))
            key = self.sole_reference([part])
            if key is not None and self._covers(key, variant):
                yield Variant(reference=key)
            else:
                taken = replace(
                    variant, branches=(*variant.branches, branch), label=variant.label + label
                )
                yield from self._split(taken, [part], budget // len(node[keyword]))

    def _labels(self, branches: list[Json], owner: Owner) -> list[str]:
        """Only branches that can hold classes need one, and only if there are several."""
        merged = [self._merged(OwnedSchema(branch, owner)) for branch in branches]
        if sum(not {"object", "array"}.isdisjoint(variant.types()) for variant in merged) < 2:
            return [""] * len(branches)
        tags = [_tags(variant) for variant in merged]
        shared = Counter(tag for found in tags for tag in set(found))
        labels = []
        for number, (variant, found) in enumerate(zip(merged, tags, strict=True), 1):
            hints = [*(tag for tag in found if shared[tag] == 1), *variant.values("title")]
            hints += map(definition_name, variant.values("$ref"))
            labels.append("_" + next(filter(None, map(pascal, hints)), f"Option{number}"))
        return labels

    def _merged(self, part: OwnedSchema) -> Variant:
        return Variant(parts=tuple(x for x in self.unfold([part]) if isinstance(x.node, dict)))

    def _open_unions(self, variant: Variant) -> Iterator[tuple[OwnedSchema, str]]:
        """Those not yet split. One that only asks for keys or bounds leaves the type as it is."""
        for part in variant.parts:
            for keyword in _UNIONS:
                if keyword in part.node and (id(part.node), keyword) not in variant.split:
                    inner = self._merged(
                        OwnedSchema({"allOf": part.node[keyword]}, part.owner)
                    ).parts
                    if any("type" in node or _has_structure(node) for node, _ in inner):
                        yield part, keyword

    def _covers(self, key: str, around: Variant) -> bool:
        """Whether a union's branch `key` has all the structure that stands beside the union."""
        if next(self._open_unions(around), None):
            return False
        beside = {"properties", *_UNIONS}
        if any(_STRUCTURE.intersection(node) - beside for node, _ in around.parts):
            return False
        return around.declared() <= self._merged(self.definition(key)).declared()


def _tags(variant: Variant) -> list[str]:
    """The strings that properties are fixed to."""
    schemas = (x for found in variant.values("properties") for x in found.values())
    fixed = (x.get("enum", [x.get("const")]) for x in schemas if isinstance(x, dict))
    return [values[0] for values in fixed if len(values) == 1 and isinstance(values[0], str)]


def _has_structure(node: dict[str, Json]) -> bool:
    return not _STRUCTURE.isdisjoint(node) or bool(
        isinstance(node.get("additionalProperties"), dict) and node["additionalProperties"]
    )
