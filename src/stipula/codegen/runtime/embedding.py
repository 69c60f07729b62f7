"""Gives the source schema of a type, on its own or inside a document that pydantic writes."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import GetJsonSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from ...documents.json_types import JsonObject, JsonValue
from ...schema.explaining.definitions import as_object, name_in, walk_nodes
from .annotations import is_enum
from .checking import TypeChecker
from .declarations import Declarations

# What the schema of a property says beyond its type, without any subschema.
_LIMITS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems"}
    | {"description", "deprecated"}
)


def make_standalone(checker: TypeChecker) -> JsonObject:
    """Return the schema as a document of its own, which the caller may change."""
    schema: JsonObject = _copy(checker.compiled.definitions.standalone(checker.node))
    return schema


def embed(checker: TypeChecker, handler: GetJsonSchemaHandler) -> JsonObject:
    """Return the schema, and add its definitions to pydantic's document, named as their types."""
    declarations = checker.builders.declarations
    definitions = checker.compiled.definitions
    root = definitions.unwrap(checker.node)
    schema: JsonObject = _copy(as_object(root))

    references: dict[str, str] = {}
    contents: dict[str, JsonValue] = {}
    for key, node in definitions.used_by(root).items():
        enum = _find_enum(declarations, key, node)
        if enum is None:
            references[key] = handler(_make_blank_entry(declarations, key))["$ref"]
            contents[key] = _copy(node)
        else:
            # pydantic adds an entry for an enum wherever it meets one, so that one is used.
            references[key] = handler(_refer_to(TypeAdapter(enum).core_schema))["$ref"]

    for node in walk_nodes({"allOf": [schema, *contents.values()]}):
        if "$ref" in node:
            node["$ref"] = references[name_in(node["$ref"])]
        if isinstance(node.get("discriminator"), dict):
            _redirect_discriminator(node["discriminator"], references)
    for key, node in contents.items():
        handler.resolve_ref_schema({"$ref": references[key]}).update(as_object(node))
    return schema


def add_limits(checker: TypeChecker, wire_name: str, schema: JsonObject) -> None:
    """Add a property's limits to the schema that pydantic has made from its annotation alone.

    FastAPI describes a class of query parameters or headers in this way, attribute by attribute.
    """
    for part in checker.compiled.definitions.conjuncts(checker.node):
        source = as_object(part.get("properties", {}).get(wire_name, True))
        schema.update({keyword: source[keyword] for keyword in source if keyword in _LIMITS})


def _find_enum(declarations: Declarations, key: str, node: JsonValue) -> Any:
    """Find the enum that holds all the values of a definition, if there is one."""
    name = declarations.type_names.get(key)
    if name is None or not declarations.is_native:
        return None
    declared = declarations.load_type(name)
    if is_enum(declared) and not declarations.compiled.accepts(node, None):
        return declared
    return None


def _make_blank_entry(declarations: Declarations, key: str) -> CoreSchema:
    """The entry is named as its type is, so that pydantic finds the two equal and writes one."""
    name = declarations.type_names.get(key, key)
    if key in declarations.type_names and is_enum(declarations.load_type(name)):
        name += "_Value"  # It allows null as well, and so is more than the enum.
    letters = [letter if letter.isalnum() else "_" for letter in name]
    # pydantic shows what stands before the colon, and tells entries apart by all of it.
    reference = f"{''.join(letters)}:{id(declarations)}{key.encode().hex()}"
    return _refer_to(core.any_schema(ref=reference))


def _refer_to(entry: Any) -> CoreSchema:
    return core.definitions_schema(core.definition_reference_schema(entry["ref"]), [entry])


def _redirect_discriminator(discriminator: JsonObject, references: Mapping[str, str]) -> None:
    """Point each tag at the entry for its schema. A tag whose schema has none is left out."""
    written = discriminator.pop("mapping", None)
    mapping = {}
    if isinstance(written, dict):
        for tag, target in written.items():
            reference = _find_entry(target, references)
            if reference is not None:
                mapping[tag] = reference
    if mapping:
        discriminator["mapping"] = mapping
    default = _find_entry(discriminator.pop("defaultMapping", None), references)
    if default is not None:
        discriminator["defaultMapping"] = default


def _find_entry(target: object, references: Mapping[str, str]) -> str | None:
    # Outside OpenAPI a mapping is an annotation, and is as written: `#/definitions/Cat`, `Cat`.
    if not isinstance(target, str):
        return None
    return references.get(name_in(target.rpartition("/")[2]))


def _copy(value: JsonValue) -> Any:
    """Unlike with `deepcopy`, no two places in the copy hold the same object."""
    return json.loads(json.dumps(value))
