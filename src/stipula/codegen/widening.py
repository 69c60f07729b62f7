"""Turns schemas into types that keep their structure and are never narrower than they are.

Every constraint is left to the check, which is what makes it safe to simplify here.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.codegen import members
from stipula.codegen.catalog import Catalog
from stipula.codegen.enums import EnumValue, find_given_names, name_members
from stipula.codegen.expressions import (
    ANY,
    NONE,
    SCALARS,
    ListOf,
    MapOf,
    Named,
    Native,
    TupleOf,
    TypeExpression,
    list_alternatives,
    make_listed,
    make_union,
)
from stipula.codegen.naming import attribute_names, pascal
from stipula.codegen.package_types import Alias, Attribute, Class, Enumeration, PackageTypes
from stipula.codegen.runtime.natives import NATIVES_BY_FORMAT
from stipula.codegen.variants import OwnedSchema, Owner, Splitter, Variant, is_leaf
from stipula.documents.json_types import JsonArray, JsonValue
from stipula.schema.dialects import KEYWORDS
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.definitions import is_false, list_types
from stipula.schema.linked import reference_to

# Merging recursive definitions can double the types at each step. Past these, the rest is `Any`.
_MOST_MERGES = 500
_DEEPEST_CONTAINER = 16
_DECIMAL_NUMBER = Native("DecimalNumber")
_EVERY_JSON_VALUE = frozenset(
    {MapOf(ANY), ListOf(ANY), SCALARS["string"], SCALARS["number"], SCALARS["boolean"], NONE}
)


class _Unfilled(NamedTuple):
    """A class that has its name, and is yet to get its attributes."""

    model: Class
    variant: Variant
    owner: Owner


def widen(catalog: Catalog, compiled: CompiledSchemas, *, native: bool) -> PackageTypes:
    """Make the types for all the definitions of a catalog, and for the objects inside them."""
    return _Widener(catalog, compiled, native).run()


class _Widener:
    def __init__(self, catalog: Catalog, compiled: CompiledSchemas, is_native: bool) -> None:
        self._is_native = is_native
        self._catalog = catalog
        self._compiled = compiled
        self._splitter = Splitter(catalog)
        self._types = PackageTypes()
        self._variants = {key: self._split_definition(key) for key in catalog.definitions}
        self._known: dict[tuple[object, ...], TypeExpression] = {}
        self._known_scalars: dict[tuple[object, ...], TypeExpression] = {}
        self._merges: Counter[str] = Counter()
        self._depth = 0
        self._unfilled: deque[_Unfilled] = deque()
        self._tagged: list[Variant] = []

    def run(self) -> PackageTypes:
        # All definitions are named first, so that each can refer to any other.
        for key in self._variants:
            self._name_values(key)
        for key in self._variants:
            self._define(key)
        while self._unfilled:
            self._fill(*self._unfilled.popleft())
        for variant in self._tagged:
            self._note_tags(variant)
        return self._types

    # Definitions

    def _split_definition(self, key: str) -> list[Variant]:
        part = self._splitter.get_definition(key)
        variants = self._splitter.split([part])
        constrains = _find_keywords(part.node) - {"$ref"}
        if constrains and self._splitter.find_sole_reference([part]) is not None:
            # What adds a constraint to a class needs a class of its own, to hold it to that.
            merged = self._splitter.split_merged([part])
            if any(self._is_class(variant, part.owner) for variant in merged):
                return merged
        return variants

    def _name_values(self, key: str) -> str:
        """Name the type that holds all the values of a definition."""
        if key not in self._types.values:
            self._types.values[key] = self._choose_values_name(key)
        return self._types.values[key]

    def _choose_values_name(self, key: str) -> str:
        """A definition's class or enum takes its name. If it allows more, `Name_Value` is all."""
        part = self._splitter.get_definition(key)
        owner = part.owner
        variants = self._variants[key]
        if _find_keywords(part.node) == {"$ref"} and variants[0].reference is not None:
            target = variants[0].reference
            name = self._name_values(target)
            self._types.synonyms[owner.name] = self._types.get_original(self._catalog.names[target])
            return name

        allows_more = False
        if any(not variant.label and self._is_class(variant, owner) for variant in variants):
            allows_more = len(variants) > 1 or variants[0].list_types() != ["object"]
        elif self._add_enum(key):
            allows_more = self._compiled.accepts(part.node, None)
        if allows_more:
            return self._claim(owner.extend("_Value"))
        return owner.name

    def _define(self, key: str) -> None:
        part = self._splitter.get_definition(key)
        if part.owner.name in self._types.synonyms:
            return
        if part.owner.name in self._types.enums:
            expression = make_union([Named(part.owner.name), NONE])
        else:
            expression = self._make_union(self._variants[key], [part], part.owner)
        name = self._types.values[key]
        # A definition that is just one class or enum needs no alias.
        if name not in self._types:
            nodes = [self._refer_if_whole(part)]
            self._types.aliases[name] = Alias(nodes, _find_description([part]), expression)

    def _add_enum(self, key: str) -> bool:
        """Add an enum for a definition that is a choice of strings, or of integers with names."""
        part = self._splitter.get_definition(key)
        is_named = key not in self._catalog.inline
        if not self._is_native or not is_named or "const" in _find_keywords(part.node):
            return False
        listed: JsonArray = []
        nodes = []
        for variant in self._variants[key]:
            if variant.list_types() == ["null"]:
                continue
            values = members.find_listed_values(variant)
            if not values:
                return False
            listed += [value for value in values if value is not None]
            nodes += [each.node for each in variant.parts]

        given = find_given_names(nodes)
        kinds = {type(value) for value in listed}
        if kinds != {str} and not (kinds == {int} and given):
            return False
        distinct: list[EnumValue] = list(dict.fromkeys(listed))
        valid = [value for value in distinct if self._compiled.accepts(part.node, value)]
        if not valid:
            return False
        self._types.enums[part.owner.name] = Enumeration(
            [self._refer_if_whole(part)], _find_description([part]), name_members(valid, given)
        )
        return True

    # Expressions

    def _make_inner(
        self, parts: Sequence[OwnedSchema], around: Owner, suffix: str
    ) -> TypeExpression:
        """Make the type of a property or an item, which satisfies all of `parts`."""
        if len(parts) == 1 and _is_plain_scalar(parts[0].node):
            return self._make_plain_scalar(parts[0])
        parts = [OwnedSchema(node, self._extend(owner, suffix)) for node, owner in parts]
        owner = self._extend(around, suffix)
        if len(parts) == 1:
            # The type is named after the place where it is written, whoever inherits it.
            owner = parts[0].owner
        key = (owner.key, *[id(part.node) for part in parts])
        if key not in self._known:
            self._known[key] = ANY  # A merged list or dict that comes to hold itself finds this.
            self._known[key] = self._make_within_limits(parts, owner)
        return self._known[key]

    def _make_plain_scalar(self, part: OwnedSchema) -> TypeExpression:
        """Most properties are such scalars, and a large contract has only a few sorts of them."""
        key = (part.node.get("format"), *list_types(part.node))
        if key not in self._known_scalars:
            variants = self._splitter.split([part])
            self._known_scalars[key] = self._make_union(variants, [part], part.owner)
        return self._known_scalars[key]

    def _make_within_limits(self, parts: Sequence[OwnedSchema], owner: Owner) -> TypeExpression:
        variants = self._splitter.split(parts)
        if any(_merges_other_definitions(variant, owner) for variant in variants):
            self._merges[owner.key] += 1
            if self._merges[owner.key] > _MOST_MERGES:
                return ANY
        if self._depth >= _DEEPEST_CONTAINER:
            return ANY
        self._depth += 1
        expression = self._make_union(variants, parts, owner)
        self._depth -= 1
        return expression

    def _make_union(
        self, variants: list[Variant], parts: Sequence[OwnedSchema], owner: Owner
    ) -> TypeExpression:
        found: list[TypeExpression] = []
        for variant in variants:
            found += self._make_alternatives(variant, parts, owner)
        if len(found) == 1:
            return found[0]
        if _EVERY_JSON_VALUE.issubset(found):
            return ANY
        return make_union(found)

    def _make_alternatives(
        self, variant: Variant, parts: Sequence[OwnedSchema], owner: Owner
    ) -> Iterator[TypeExpression]:
        if variant.reference is not None:
            if variant.tags:
                self._tagged.append(variant)
            yield Named(self._types.values[variant.reference])
            return
        values = members.find_listed_values(variant)
        if values is not None:
            yield from map(make_listed, values)
            return
        types = variant.list_types()
        labelled = owner.extend(variant.label)
        for name in types:
            if name == "array":
                yield self._make_array(variant, labelled)
            elif name == "object" and self._is_class(variant, owner):
                yield self._add_class(variant, parts, labelled)
            elif name == "object":
                yield MapOf(self._make_extra_values(variant, labelled))
            elif name != "integer" or "number" not in types:
                yield self._make_scalar(name, variant)

    def _make_scalar(self, json_type: str, variant: Variant) -> TypeExpression:
        # Without `type`, a value that may be anything stays `Any`, whatever its format.
        if self._is_native and variant.list_values("type"):
            for name in variant.list_values("format"):
                if json_type == "number" and name == "decimal":
                    return _DECIMAL_NUMBER
                if json_type == "string" and name in NATIVES_BY_FORMAT:
                    return Native(NATIVES_BY_FORMAT[name].python.__name__)
        return SCALARS[json_type]

    def _make_array(self, variant: Variant, owner: Owner) -> TypeExpression:
        leading, later = members.find_items(variant)
        if later == []:
            return ListOf(ANY)
        items = []
        for number, parts in enumerate(leading, 1):
            items.append(self._make_inner(parts, owner, f"Item{number}"))
        least = max(variant.list_values("minItems"), default=0)
        if later is None and 0 < len(leading) <= least:
            return TupleOf(tuple(items))
        if later is not None:
            items.append(self._make_inner(later, owner, "Item"))
        return ListOf(_join_positions(items))

    def _make_extra_values(self, variant: Variant, owner: Owner) -> TypeExpression:
        parts = members.find_extra_values(variant, self._splitter) or []
        return make_union([self._make_inner([part], owner, "Entry") for part in parts])

    # Classes

    def _is_class(self, variant: Variant, owner: Owner) -> bool:
        if variant.reference is not None or "object" not in variant.list_types():
            return False
        if members.find_listed_values(variant) is not None:
            return False
        is_side = owner.key in self._catalog.sides and self._is_definition(owner)
        return is_side or members.is_record(variant, self._splitter)

    def _add_class(self, variant: Variant, parts: Sequence[OwnedSchema], owner: Owner) -> Named:
        name = owner.name
        if not self._is_definition(owner) or name in self._types.classes:
            name = self._claim(owner)
        nodes = []
        for part in parts:
            # A value that fits one branch fits the `anyOf` around it, which need not be checked.
            is_implied = variant.branches and _find_keywords(part.node) <= {"anyOf"}
            if not is_implied:
                nodes.append(self._refer_if_whole(part))
        nodes += variant.branches
        taken = [OwnedSchema(branch, owner) for branch in variant.branches]
        model = Class(nodes, _find_description([*taken, *parts]))
        self._types.classes[name] = model
        self._unfilled.append(_Unfilled(model, variant, owner))
        return Named(name)

    def _fill(self, model: Class, variant: Variant, owner: Owner) -> None:
        properties = members.collect_properties(variant)
        required = members.collect_required(variant)
        for wire_name, name in attribute_names(properties).items():
            parts = properties[wire_name]
            if any(is_false(part.node) for part in parts):
                continue
            expression = self._make_inner(parts, owner, f"_{pascal(wire_name) or 'Field'}")
            is_required = wire_name in required
            attribute = Attribute(
                name, wire_name, expression, is_required, _find_description(parts)
            )
            if not is_required:
                attribute.default = members.find_default(parts, self._splitter, self._compiled)
            model.attributes.append(attribute)
        model.is_closed = members.find_extra_values(variant, self._splitter) == []
        model.extra_values = self._make_extra_values(variant, owner)

    def _note_tags(self, variant: Variant) -> None:
        name = self._types.get_original(self._catalog.names[variant.reference or ""])
        if name in self._types.classes:
            tags = self._types.classes[name].tags
            for wire_name, values in variant.tags.items():
                tags[wire_name] = sorted({*tags.get(wire_name, ()), *values})

    # Names

    def _is_definition(self, owner: Owner) -> bool:
        return owner.name == self._catalog.names[owner.key]

    def _extend(self, owner: Owner, suffix: str) -> Owner:
        """What lies directly in a definition is set off by an underscore: `Pets_Item`."""
        if self._is_definition(owner):
            return owner.extend(f"_{suffix.lstrip('_')}")
        return owner.extend(suffix)

    def _claim(self, owner: Owner) -> str:
        name = self._catalog.taken.claim(owner.name)
        self._types.inside.setdefault(owner.key, []).append(name)
        return name

    def _refer_if_whole(self, part: OwnedSchema) -> JsonValue:
        """Return a reference if `part` is a whole definition, and else the subschema itself."""
        if part.node is self._catalog.definitions[part.owner.key]:
            return {"$ref": reference_to(part.owner.key)}
        node: JsonValue = part.node
        return node


def _find_keywords(node: JsonValue) -> frozenset[str]:
    """Find the keywords of a subschema that bear on values, unlike its annotations."""
    if isinstance(node, dict):
        return frozenset(KEYWORDS.intersection(node))
    return frozenset()


def _is_plain_scalar(node: JsonValue) -> bool:
    """Tell whether `type` and `format` alone decide the type of a subschema, which is a scalar."""
    if not isinstance(node, dict) or not is_leaf(node):
        return False
    if "type" not in node or "enum" in node or "const" in node:
        return False
    return SCALARS.keys() >= set(list_types(node))


def _join_positions(items: list[TypeExpression]) -> TypeExpression:
    """Join the types of a list's positions. Free text at one must not be read as another's date."""
    joined = make_union(items)
    alternatives = list_alternatives(joined)
    if len(items) > 1 and SCALARS["string"] in alternatives:
        return make_union(each for each in alternatives if not _is_native_text(each))
    return joined


def _is_native_text(expression: TypeExpression) -> bool:
    return isinstance(expression, Native) and expression != _DECIMAL_NUMBER


def _merges_other_definitions(variant: Variant, owner: Owner) -> bool:
    return any(part.owner.key != owner.key for part in variant.parts)


def _find_description(parts: Sequence[OwnedSchema]) -> str:
    for node, _ in parts:
        if isinstance(node, dict) and node.get("description"):
            return str(node["description"])
    return ""
