"""The source schema of a type, on its own or inside a document that pydantic writes."""

import json

from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from ...schema.explaining.definitions import Json, as_object, name_in, referrers
from .validator import TypeValidator


def standalone(validator: TypeValidator) -> dict[str, Json]:
    return as_object(_copy(validator.compiled.definitions.standalone(validator.node)))


def embed(validator: TypeValidator, handler: GetJsonSchemaHandler) -> dict[str, Json]:
    """Adds the definitions to the document, under the names of their types."""
    definitions, names = validator.compiled.definitions, validator.builders.declarations.names
    node = definitions.unwrapped(validator.node)
    schema, used = _copy([as_object(node), definitions.used_by(node)])
    entries = {
        key: handler(_blank(names.get(key) or key, f"{id(definitions)}{key.encode().hex()}"))
        for key in used
    }
    for referrer in referrers({"allOf": [schema, *used.values()]}):
        referrer["$ref"] = entries[name_in(referrer["$ref"])]["$ref"]
    for key, node in used.items():
        handler.resolve_ref_schema(entries[key]).update(as_object(node))
    return as_object(schema)


def _blank(name: str, identity: str) -> CoreSchema:
    """Named as its type is, so that pydantic finds the two entries equal and writes one."""
    ref = "".join(letter if letter.isalnum() else "_" for letter in name) + f":{identity}"
    reference = core.definition_reference_schema(ref)
    return core.definitions_schema(reference, [core.any_schema(ref=ref)])


def _copy(value: Json) -> Json:
    """Unlike with `deepcopy`, no two places in the copy hold the same object."""
    return json.loads(json.dumps(value))
