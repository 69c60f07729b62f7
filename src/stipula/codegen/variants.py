"""Splits what several subschemas say about one value into the alternatives that it can be."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from stipula.codegen.catalog import Catalog
from stipula.codegen.naming import pascal
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.schema.explaining.definitions import is_false, list_types
from stipula.schema.linked import definition_name

TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")

_UNIONS = ("oneOf", "anyOf")
# These keywords shape a type. All others only constrain values, and are left to the check.
_STRUCTURE = frozenset(
    {"const", "enum", "items", "patternProperties", "prefixItems", "properties", *_UNIONS}
)
_NOT_IN_A_LEAF = frozenset({"$ref", "allOf", "not", *_UNIONS})
_MOST_VARIANTS = 256  # Unions side by side multiply. Past this, the later ones give no types.


class Owner(NamedTuple):
    """What the classes inside a subschema are named after."""

    key: str
    """The key of the definition that it is written in."""
    name: str

    def extend(self, suffix: str) -> "Owner":
        return Owner(self.key, self.name + suffix)


class OwnedSchema(NamedTuple):
    node: Any
    owner: Owner


class _Union(NamedTuple):
    """The `oneOf` or `anyOf` of one subschema."""

    holder: OwnedSchema
    keyword: str

    @property
    def branches(self) -> JsonArray:
        return list(self.holder.node[self.keyword])

    @property
    def identity(self) -> tuple[int, str]:
        return id(self.holder.node), self.keyword


@dataclass(frozen=True)
class Variant:
    """One alternative. It is either a definition as it is, or all of `parts` at once."""

    reference: str | None = None
    """The key of that definition."""
    parts: tuple[OwnedSchema, ...] = ()
    """These are all objects, with `$ref` and `allOf` unfolded."""
    branches: tuple[JsonObject, ...] = ()
    """The branch that was taken of each union."""
    label: str = ""
    """What tells it from the other alternatives in a class name, if anything must."""
    split: frozenset[tuple[int, str]] = frozenset()
    """The unions of which a branch was taken."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    """The values by which a discriminator selects the definition."""

    def list_values(self, keyword: str) -> JsonArray:
        """List the value of a keyword in each part that has it."""
        return [part.node[keyword] for part in self.parts if keyword in part.node]

    def list_types(self) -> list[str]:
        """List the JSON types that all the parts allow."""
        allowed = set(TYPES)
        for part in self.parts:
            if "type" in part.node:
                names = set(list_types(part.node))
                if "number" in names:
                    names.add("integer")
                allowed &= names
        return [name for name in TYPES if name in allowed]

    def collect_declared(self) -> set[str]:
        names: set[str] = set()
        for properties in self.list_values("properties"):
            names.update(properties)
        return names


def is_leaf(node: object) -> bool:
    """Tell whether a subschema is one alternative as it stands, with nothing to unfold or split."""
    return isinstance(node, dict) and _NOT_IN_A_LEAF.isdisjoint(node)


class Splitter:
    """Finds the alternatives of subschemas whose references lead into one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def get_definition(self, key: str) -> OwnedSchema:
        return OwnedSchema(self.catalog.definitions[key], Owner(key, self.catalog.names[key]))

    def split(self, parts: Sequence[OwnedSchema]) -> list[Variant]:
        """List the alternatives of a value that satisfies all of `parts`."""
        if len(parts) == 1 and is_leaf(parts[0].node):
            return [Variant(parts=(parts[0],))]
        key = self.find_sole_reference(parts)
        if key is not None:
            return [Variant(reference=key)]
        return self.split_merged(parts)

    def split_merged(self, parts: Sequence[OwnedSchema]) -> list[Variant]:
        """Work as `split` does, but merge `parts` with what they refer to in any case."""
        return list(self._split(Variant(), parts, _MOST_VARIANTS))

    def find_sole_reference(self, parts: Sequence[OwnedSchema]) -> str | None:
        """Find the one definition that gives `parts` all their structure, if there is one."""
        keys = set()
        for node, _ in self.unfold(parts, follows_references=False):
            if not isinstance(node, dict):
                continue
            if _has_structure(node):
                return None
            if "$ref" in node:
                keys.add(definition_name(node["$ref"]))
        if len(keys) == 1:
            return keys.pop()
        return None

    def unfold(
        self, parts: Iterable[OwnedSchema], *, follows_references: bool = True
    ) -> list[OwnedSchema]:
        """List `parts` and what they require by `allOf` and by `$ref`, each once."""
        found: dict[int, OwnedSchema] = {}
        pending = list(parts)
        pending.reverse()
        while pending:
            part = pending.pop()
            node = part.node
            if id(node) in found:
                continue
            found[id(node)] = part
            if not isinstance(node, dict):
                continue
            for inner in reversed(node.get("allOf", ())):
                pending.append(OwnedSchema(inner, part.owner))
            if follows_references and "$ref" in node:
                pending.append(self.get_definition(definition_name(node["$ref"])))
        return list(found.values())

    def _split(
        self, so_far: Variant, more: Sequence[OwnedSchema], budget: int
    ) -> Iterator[Variant]:
        parts = self.unfold([*so_far.parts, *more])
        if any(is_false(part.node) for part in parts):
            return
        variant = replace(so_far, parts=tuple(part for part in parts if part.node is not True))
        union = self._find_open_union(variant)
        if union is None or (so_far.branches and len(union.branches) > budget):
            yield variant
            return

        variant = replace(variant, split=variant.split | {union.identity})
        branches = union.branches
        owner = union.holder.owner
        for branch, label in zip(branches, self._label_branches(branches, owner), strict=True):
            part = OwnedSchema(branch, owner.extend(label))
            referred = self._find_referred(part, union)
            if referred is not None and self._covers(referred, variant):
                yield referred
                continue
            taken = replace(
                variant, branches=(*variant.branches, branch), label=variant.label + label
            )
            yield from self._split(taken, [part], budget // len(branches))

    def _find_referred(self, branch: OwnedSchema, union: _Union) -> Variant | None:
        """Find the definition that a branch stands for, if it adds no structure but a tag."""
        key = self.find_sole_reference([branch])
        if key is not None:
            return Variant(reference=key)
        tags = _find_narrowing_tags(branch.node)
        if not tags:
            return None
        key = definition_name(branch.node["$ref"])
        merged = self._merge(self.get_definition(key))
        # A discriminator stands beside the union, or in the parent that its branches extend.
        discriminators = [union.holder.node.get("discriminator")]
        discriminators += merged.list_values("discriminator")
        is_selected = any(_names_tag(discriminator, tags) for discriminator in discriminators)
        is_one_class = bool(merged.collect_declared()) and self._find_open_union(merged) is None
        if is_selected and is_one_class:
            return Variant(reference=key, tags=tags)
        return None

    def _label_branches(self, branches: JsonArray, owner: Owner) -> list[str]:
        """Only branches that can hold classes need a label, and only if there are several."""
        merged = [self._merge(OwnedSchema(branch, owner)) for branch in branches]
        holders = [each for each in merged if {"object", "array"}.intersection(each.list_types())]
        if len(holders) < 2:
            return [""] * len(branches)
        tags = [_list_fixed_strings(variant) for variant in merged]
        counts: Counter[str] = Counter()
        for own_tags in tags:
            counts.update(set(own_tags))

        labels = []
        for index, variant in enumerate(merged):
            hints = [tag for tag in tags[index] if counts[tag] == 1]
            hints += variant.list_values("title")
            hints += [definition_name(reference) for reference in variant.list_values("$ref")]
            hints.append(f"Option{index + 1}")
            names = [pascal(hint) for hint in hints if pascal(hint)]
            labels.append(f"_{names[0]}")
        return labels

    def _merge(self, part: OwnedSchema) -> Variant:
        """Make one variant of a subschema and what it requires, without splitting any union."""
        parts = [each for each in self.unfold([part]) if isinstance(each.node, dict)]
        return Variant(parts=tuple(parts))

    def _find_open_union(self, variant: Variant) -> _Union | None:
        """Find a union that is yet to be split. One that only asks for keys or bounds need not."""
        for part in variant.parts:
            for keyword in _UNIONS:
                if keyword not in part.node:
                    continue
                union = _Union(part, keyword)
                if union.identity not in variant.split and self._shapes_type(union):
                    return union
        return None

    def _shapes_type(self, union: _Union) -> bool:
        merged = self._merge(OwnedSchema({"allOf": union.branches}, union.holder.owner))
        return any("type" in part.node or _has_structure(part.node) for part in merged.parts)

    def _covers(self, referred: Variant, around: Variant) -> bool:
        """Tell whether a union's branch has all the structure that stands beside the union."""
        if referred.reference is None or self._find_open_union(around) is not None:
            return False
        other_structure = _STRUCTURE - {"properties", *_UNIONS}
        if any(not other_structure.isdisjoint(part.node) for part in around.parts):
            return False
        wanted = around.collect_declared()
        if not wanted:
            return True
        return wanted <= self._merge(self.get_definition(referred.reference)).collect_declared()


def _find_narrowing_tags(branch: object) -> dict[str, list[str]]:
    """Return the property and its values, if a branch is a reference with just one such limit."""
    if not isinstance(branch, dict) or "$ref" not in branch or "allOf" in branch:
        return {}
    if _STRUCTURE & branch.keys() != {"properties"} or len(branch["properties"]) != 1:
        return {}
    ((name, schema),) = branch["properties"].items()
    if not isinstance(schema, dict) or "enum" not in schema:
        return {}
    return {name: [value for value in schema["enum"] if isinstance(value, str)]}


def _names_tag(discriminator: object, tags: dict[str, list[str]]) -> bool:
    return isinstance(discriminator, dict) and [discriminator.get("propertyName")] == list(tags)


def _list_fixed_strings(variant: Variant) -> list[str]:
    """List the strings that some property of a variant is fixed to."""
    fixed = []
    for properties in variant.list_values("properties"):
        for schema in properties.values():
            if not isinstance(schema, dict):
                continue
            values = schema.get("enum", [schema.get("const")])
            if len(values) == 1 and isinstance(values[0], str):
                fixed.append(values[0])
    return fixed


def _has_structure(node: JsonObject) -> bool:
    if not _STRUCTURE.isdisjoint(node):
        return True
    extra_values = node.get("additionalProperties")
    return isinstance(extra_values, dict) and bool(extra_values)
