"""Reads a schema as a tree of fields. Each keyword shows up, as a type, a field or a fact."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.render.site.facts import (
    HOLDS_FIELDS,
    Fact,
    forbids_all,
    is_choice_of_names,
    list_facts,
    only_requires,
)
from stipula.render.site.type_names import TypeName, list_own_types, name_type
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema, definition_name
from stipula.stack import cached_property

_NULL = {"type": "null"}
_UNIONS = ("anyOf", "oneOf")
_APPLIES_OTHERS = frozenset({"$ref", "allOf", *_UNIONS})
_CONDITIONS = {"if": "if", "then": "then", "else": "otherwise", "not": "must not match"}
_OTHER_PARTS = {
    "unevaluatedProperties": "each other field",
    "propertyNames": "each field's name",
    "contains": "some item",
    "unevaluatedItems": "each other item",
    "contentSchema": "the decoded text",
}


class Field(NamedTuple):
    """A property, a part that has no name such as `each item`, or a condition such as `if`."""

    name: str
    shape: "Shape"
    role: Literal["property", "part", "condition"] = "property"
    is_required: bool = False
    description: str = ""
    """A parameter has one of its own, which comes before those of its schema."""
    facts: tuple[Fact, ...] = ()
    """These too are a parameter's own."""


class Fields(tuple[Field, ...]):
    """The fields of one object, which many pages may show."""

    @cached_property
    def property_count(self) -> int:
        return sum(field.role == "property" for field in self)

    @cached_property
    def nested(self) -> dict[int, "Shape"]:
        """The shape of each field that has fields of its own, by its index."""
        return {index: field.shape for index, field in enumerate(self) if field.shape.fields}


NO_FIELDS = Fields()


class Shape:
    """What one schema says of a value. Its fields are read on demand, so they may recur."""

    def __init__(self, reader: "ShapeReader", schema: Schema, node: JsonValue) -> None:
        self._reader = reader
        self._schema = schema
        self._node = node
        self._inline_parts = _list_conjuncts(node, None)
        self.references = [definition_name(x["$ref"]) for x in self._inline_parts if "$ref" in x]
        """The names of the definitions that it refers to or extends."""
        self._parts = self._inline_parts
        if self.references:
            self._parts = _list_conjuncts(node, schema)

    @cached_property
    def type(self) -> TypeName:
        return name_type(self._node)

    @property
    def title(self) -> str:
        return _find_text(self._parts, "title")

    @cached_property
    def descriptions(self) -> list[str]:
        """Its own description comes first, and then that of the definition which it refers to."""
        referred = [part for part in self._parts if part not in self._inline_parts]
        texts = [_find_text(parts, "description") for parts in (self._inline_parts, referred)]
        return [text for text in dict.fromkeys(texts) if text]

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        facts = list_facts(self._parts)
        if not self.references or any(map(list_own_types, self._inline_parts)):
            return facts
        # The name of a definition does not say that it is a string.
        types = next(filter(None, map(list_own_types, self._parts)), [])
        if types and types != ["object"]:
            return (Fact("type", tuple(dict.fromkeys(types))), *facts)
        return facts

    @cached_property
    def fields(self) -> Fields:
        """These include the fields behind its references."""
        return self._reader.read_fields(self._schema, self._parts)

    @cached_property
    def inline_fields(self) -> Fields:
        return self._reader.read_fields(self._schema, self._inline_parts)

    @cached_property
    def definitions(self) -> dict[str, "Shape"]:
        """The shape of each of its references."""
        return {name: self._reader.read_definition(self._schema, name) for name in self.references}

    @property
    def has_details(self) -> bool:
        """Whether there is more to tell than the name of its type."""
        if self.title or self.descriptions or self.facts:
            return True
        return any(not HOLDS_FIELDS.isdisjoint(part) for part in self._parts)


class ShapeReader:
    """Reads the schemas of one contract. Those that read the same get one and the same shape."""

    def __init__(self) -> None:
        self._shapes: dict[tuple[int, bytes], Shape] = {}
        self._definitions: dict[tuple[int, str], Shape] = {}
        self._fields: dict[tuple[int, ...], Fields] = {}

    def read(self, schema: Schema) -> Shape:
        return self.read_node(schema, schema.root)

    def read_definition(self, schema: Schema, name: str) -> Shape:
        key = (id(schema.definitions), name)
        if key not in self._definitions:
            self._definitions[key] = self.read_node(schema, schema.definitions[name])
        return self._definitions[key]

    def read_node(self, schema: Schema, node: JsonValue) -> Shape:
        text = spelling(node)
        # A reference means something else in each table of definitions.
        table = 0
        if b"$ref" in text:
            table = id(schema.definitions)
        shape = self._shapes.get((table, text))
        if shape is None:
            shape = Shape(self, schema, node)
            self._shapes[table, text] = shape
        return shape

    def read_fields(self, schema: Schema, parts: Sequence[JsonObject]) -> Fields:
        """Give the very same list for the same parts, by which a recursion can be seen."""
        holders = [part for part in parts if _holds_fields(part)]
        if not holders:
            return NO_FIELDS
        key = (id(schema.definitions), *map(id, holders))
        if key not in self._fields:
            fields = list(self._read_properties(schema, holders))
            for holder in holders:
                fields += self._read_unnamed_parts(schema, holder)
                fields += self._read_options(schema, holder)
                fields += self._read_conditions(schema, holder)
            self._fields[key] = Fields(fields)
        return self._fields[key]

    def _read_properties(self, schema: Schema, parts: Sequence[JsonObject]) -> Iterator[Field]:
        declared: dict[str, JsonArray] = {}
        required: list[str] = []
        for part in parts:
            required += part.get("required", ())
            for name, node in part.get("properties", {}).items():
                declared.setdefault(name, []).append(node)
        for name in required:
            declared.setdefault(name, [True])

        for name, nodes in declared.items():
            node = nodes[0]
            if len(nodes) > 1:
                node = {"allOf": nodes}
            yield Field(name, self.read_node(schema, node), "property", name in required)

    def _read_unnamed_parts(self, schema: Schema, holder: JsonObject) -> Iterator[Field]:
        for pattern, node in holder.get("patternProperties", {}).items():
            yield Field(f"names that match {pattern}", self.read_node(schema, node), "part")
        for number, node in enumerate(holder.get("prefixItems", ()), 1):
            yield Field(f"item {number}", self.read_node(schema, node), "part")

        # The type tells of the next two, as in `map of string`, unless other keywords stand by.
        others = holder.get("additionalProperties")
        if isinstance(others, dict) and not forbids_all(others):
            shape = self.read_node(schema, others)
            if shape.has_details or "properties" in holder or "patternProperties" in holder:
                yield Field("each other field", shape, "part")
        if "items" in holder:
            shape = self.read_node(schema, holder["items"])
            if "prefixItems" in holder:
                yield Field("each other item", shape, "part")
            elif shape.has_details or "array" not in list_own_types(holder):
                yield Field("each item", shape, "part")

        for keyword, name in _OTHER_PARTS.items():
            if isinstance(holder.get(keyword), dict) and not forbids_all(holder[keyword]):
                yield Field(name, self.read_node(schema, holder[keyword]), "part")

    def _read_options(self, schema: Schema, holder: JsonObject) -> Iterator[Field]:
        for branches in _list_unions(holder):
            if len(branches) < 2 or is_choice_of_names(branches):
                continue
            shapes = dict.fromkeys(self.read_node(schema, branch) for branch in branches)
            if any(shape.has_details for shape in shapes):
                for number, shape in enumerate(shapes, 1):
                    yield Field(f"option {number}", shape, "part")

    def _read_conditions(self, schema: Schema, holder: JsonObject) -> Iterator[Field]:
        for keyword, name in _CONDITIONS.items():
            if keyword not in holder:
                continue
            # The type or a fact tells of these.
            if keyword == "not" and (forbids_all(holder) or only_requires(holder["not"])):
                continue
            yield Field(name, self.read_node(schema, holder[keyword]), "condition")
        for keyword in ("dependentSchemas", "dependencies"):
            for name, node in holder.get(keyword, {}).items():
                if not isinstance(node, list):
                    yield Field(f"if {name} is given", self.read_node(schema, node), "condition")


def _holds_fields(part: JsonObject) -> bool:
    keywords = HOLDS_FIELDS.intersection(part)
    if not keywords.issubset(_APPLIES_OTHERS):
        return True
    return any(len(branches) > 1 for branches in _list_unions(part))


def _list_conjuncts(node: JsonValue, schema: Schema | None) -> list[JsonObject]:
    """List `node`, and the schemas that also hold for any value of it but null.

    Without a `schema`, references are not followed.
    """
    if not isinstance(node, dict):
        return []
    if _APPLIES_OTHERS.isdisjoint(node):
        return [node]
    definitions = None
    if schema:
        definitions = schema.definitions
    return in_place_subschemas(node, definitions, ("allOf",), _list_lone_branches)


def _list_unions(node: JsonObject) -> list[JsonArray]:
    """List the branches of each union, without the one that only allows null."""
    unions = [node[keyword] for keyword in _UNIONS if keyword in node]
    return [[branch for branch in union if branch != _NULL] for union in unions]


def _list_lone_branches(node: JsonObject) -> JsonArray:
    return [branches[0] for branches in _list_unions(node) if len(branches) == 1]


def _find_text(parts: Sequence[JsonObject], keyword: str) -> str:
    for part in parts:
        text = part.get(keyword)
        if isinstance(text, str):
            return text
    return ""
