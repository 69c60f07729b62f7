"""From schemas to types that keep their structure and are never narrower.

Every constraint is left to the check, which is what makes it safe to simplify here.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from stipula.codegen import expressions, members
from stipula.codegen.catalog import Catalog
from stipula.codegen.expressions import (
    ANY,
    Alias,
    Attribute,
    Class,
    Enumeration,
    TypeExpression,
    Types,
)
from stipula.codegen.naming import attribute_names, pascal
from stipula.codegen.runtime.natives import NATIVE_TYPES
from stipula.codegen.variants import OwnedSchema, Owner, Splitter, Variant
from stipula.documents.pointers import Json
from stipula.schema.dialects import KEYWORDS
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import is_false
from stipula.schema.linked import reference_to

# Merging recursive definitions can double the types at each step. Past these, the rest is `Any`.
_MAX_MERGES = 500
_MAX_CONTAINER_NESTING = 16
_NATIVE_STRINGS = {native.format: f"_{native.python.__name__}" for native in NATIVE_TYPES}
_UNCONSTRAINED = [
    expressions.map_of(ANY),
    expressions.array_of(ANY),
    *map(expressions.scalar, ("string", "number", "boolean", "null")),
]


def _keywords(node: Json) -> set[str]:
    return set(KEYWORDS.intersection(node)) if isinstance(node, dict) else set()


class Widener:
    def __init__(self, catalog: Catalog, compiled: CompiledSchemas, *, native: bool) -> None:
        self._is_native = native
        self._catalog = catalog
        self._compiled = compiled
        self._splitter = Splitter(catalog)
        self._types = Types()
        self._variants = {key: self._variants_of(key) for key in catalog.definitions}
        self._known: dict[tuple[object, ...], TypeExpression] = {}
        self._merges: Counter[str] = Counter()
        self._nesting = 0
        self._unfilled: deque[tuple[Class, Variant, Owner]] = deque()

    def run(self) -> Types:
        for key in self._variants:
            self._value_name(key)
        for key in self._variants:
            self._define(key)
        while self._unfilled:
            self._fill(*self._unfilled.popleft())
        return self._types

    def _variants_of(self, key: str) -> list[Variant]:
        part = self._splitter.definition(key)
        if _keywords(part.node) - {"$ref"} and self._splitter.sole_reference([part]) is not None:
            # What adds a constraint to a class needs a class of its own to hold it to that.
            merged = self._splitter.merged_variants([part])
            if any(self._is_class(variant, part.owner) for variant in merged):
                return merged
        return self._splitter.variants([part])

    def _value_name(self, key: str) -> str:
        """A definition's own class takes its name. If it allows more, `<Name>_Value` is all."""
        if key not in self._types.values:
            (node, owner), variants = self._splitter.definition(key), self._variants[key]
            name = owner.name
            if _keywords(node) == {"$ref"} and (target := variants[0].reference) is not None:
                name, target_name = self._value_name(target), self._catalog.names[target]
                self._types.synonyms[owner.name] = self._types.original(target_name)
            elif any(not x.label and self._is_class(x, owner) for x in variants) and (
                len(variants) > 1 or variants[0].types() != ["object"]
            ):
                name = self._claim(owner.extended("_Value"))
            elif values := self._enum_values(key):
                strings = [value for value in values if value is not None]
                part = self._splitter.definition(key)
                enum = Enumeration([self._as_root(part)], _description([part]), strings)
                self._types.enums[name] = enum
                name = self._claim(owner.extended("_Value")) if None in values else name
            self._types.values[key] = name
        return self._types.values[key]

    def _define(self, key: str) -> None:
        part, name = self._splitter.definition(key), self._types.values[key]
        if part.owner.name not in self._types.synonyms:
            if part.owner.name in self._types.enums:
                enum = expressions.named(part.owner.name)
                kind = expressions.union_of([enum, expressions.scalar("null")])
            else:
                kind = self._union(self._variants[key], [part], part.owner)
            if name not in self._types:
                self._types.aliases[name] = Alias([self._as_root(part)], _description([part]), kind)

    def _enum_values(self, key: str) -> list[str | None]:
        """The values of a definition that is a choice of strings, and perhaps null."""
        node, variants = self._catalog.definitions[key], self._variants[key]
        if not self._is_native or key in self._catalog.inline or "const" in _keywords(node):
            return []
        lists = [
            [None] if x.types() == ["null"] else members.listed_values(x) or [0] for x in variants
        ]
        values = [value for listed in lists for value in listed]
        if not all(isinstance(value, str | None) for value in values):
            return []
        valid = [value for value in dict.fromkeys(values) if self._compiled.accepts(node, value)]
        return valid if valid != [None] else []

    def _inner(self, parts: Sequence[OwnedSchema], around: Owner, suffix: str) -> TypeExpression:
        """The type of a property or an item, which satisfies all of `parts`."""
        parts = [OwnedSchema(node, self._extended(owner, suffix)) for node, owner in parts]
        owner = parts[0].owner if len(parts) == 1 else self._extended(around, suffix)
        key = (owner.key, *(id(part.node) for part in parts))
        if key not in self._known:
            self._known[key] = ANY  # also for a merged array or map that comes to hold itself
            variants = self._splitter.variants(parts)
            is_merge = any(x.owner.key != owner.key for variant in variants for x in variant.parts)
            self._merges[owner.key] += is_merge
            is_spent = is_merge and self._merges[owner.key] > _MAX_MERGES
            if not is_spent and self._nesting < _MAX_CONTAINER_NESTING:
                self._nesting += 1
                self._known[key] = self._union(variants, parts, owner)
                self._nesting -= 1
        return self._known[key]

    def _extended(self, owner: Owner, suffix: str) -> Owner:
        return owner.extended(f"_{suffix.lstrip('_')}" if self._is_definition(owner) else suffix)

    def _union(
        self, variants: list[Variant], parts: Sequence[OwnedSchema], owner: Owner
    ) -> TypeExpression:
        found = [x for variant in variants for x in self._members(variant, parts, owner)]
        return ANY if all(x in found for x in _UNCONSTRAINED) else expressions.union_of(found)

    def _members(
        self, variant: Variant, parts: Sequence[OwnedSchema], owner: Owner
    ) -> Iterator[TypeExpression]:
        if variant.reference is not None:
            yield expressions.named(self._types.values[variant.reference])
            return
        if (values := members.listed_values(variant)) is not None:
            yield from map(expressions.listed, values)
            return
        types, labelled = variant.types(), owner.extended(variant.label)
        for name in types:
            if name == "array":
                yield self._array(variant, labelled)
            elif name == "object" and self._is_class(variant, owner):
                yield self._class(variant, parts, labelled)
            elif name == "object":
                yield expressions.map_of(self._extra_values(variant, labelled))
            elif name != "integer" or "number" not in types:
                yield self._scalar(name, variant)

    def _scalar(self, json_type: str, variant: Variant) -> TypeExpression:
        formats = variant.values("format") if self._is_native and variant.values("type") else []
        if json_type == "number" and "decimal" in formats:
            return expressions.named("_DecimalNumber")
        natives = [_NATIVE_STRINGS[name] for name in formats if name in _NATIVE_STRINGS]
        is_native = natives and json_type == "string"
        return expressions.named(natives[0]) if is_native else expressions.scalar(json_type)

    def _array(self, variant: Variant, owner: Owner) -> TypeExpression:
        leading, later = members.item_schemas(variant)
        is_tuple = later is None and 0 < len(leading) <= max(variant.values("minItems"), default=0)
        if later == []:
            return expressions.array_of(ANY)
        items = [self._inner(parts, owner, f"Item{n}") for n, parts in enumerate(leading, 1)]
        if is_tuple:
            return expressions.tuple_of(items)
        items += [] if later is None else [self._inner(later, owner, "Item")]
        return expressions.array_of(expressions.union_of(items))

    def _extra_values(self, variant: Variant, owner: Owner) -> TypeExpression:
        parts = members.extra_values(variant, self._splitter) or ()
        return expressions.union_of(self._inner([part], owner, "Entry") for part in parts)

    def _is_class(self, variant: Variant, owner: Owner) -> bool:
        if variant.reference is not None or "object" not in variant.types():
            return False
        if members.listed_values(variant) is not None:
            return False
        is_side = owner.key in self._catalog.sides and self._is_definition(owner)
        return is_side or members.is_record(variant, self._splitter)

    def _is_definition(self, owner: Owner) -> bool:
        return owner.name == self._catalog.names[owner.key]

    def _class(
        self, variant: Variant, parts: Sequence[OwnedSchema], owner: Owner
    ) -> TypeExpression:
        is_first = self._is_definition(owner) and owner.name not in self._types.classes
        name = owner.name if is_first else self._claim(owner)
        # A value that fits one branch fits the `anyOf` around it.
        around = [x for x in parts if not variant.branches or _keywords(x.node) - {"anyOf"}]
        nodes = [*map(self._as_root, around), *variant.branches]
        taken = [OwnedSchema(branch, owner) for branch in variant.branches]
        model = self._types.classes[name] = Class(nodes, _description([*taken, *parts]))
        self._unfilled.append((model, variant, owner))
        return expressions.named(name)

    def _claim(self, owner: Owner) -> str:
        name = self._catalog.taken.claim(owner.name)
        self._types.inside.setdefault(owner.key, []).append(name)
        return name

    def _as_root(self, part: OwnedSchema) -> Json:
        is_whole = part.node is self._catalog.definitions[part.owner.key]
        return {"$ref": reference_to(part.owner.key)} if is_whole else part.node

    def _fill(self, model: Class, variant: Variant, owner: Owner) -> None:
        properties, splitter = members.properties(variant), self._splitter
        required = {name for names in variant.values("required") for name in names}
        for wire_name, name in attribute_names(properties).items():
            parts, about = properties[wire_name], _description(properties[wire_name])
            if not any(is_false(part.node) for part in parts):
                kind = self._inner(parts, owner, f"_{pascal(wire_name) or 'Field'}")
                attribute = Attribute(name, wire_name, kind, wire_name in required, about)
                if not attribute.is_required:
                    attribute.default = members.usable_default(parts, splitter, self._compiled)
                model.attributes.append(attribute)
        model.is_closed = members.extra_values(variant, self._splitter) == []
        model.extra_values = self._extra_values(variant, owner)


def _description(parts: Sequence[OwnedSchema]) -> str:
    texts = (node.get("description") for node, _ in parts if isinstance(node, dict))
    return next(filter(None, texts), "")
