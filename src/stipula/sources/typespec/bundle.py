"""The emitters' files as one bundle, or as one OpenAPI document where there are operations."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from urllib.parse import urljoin

from stipula.documents.json_types import JsonObject
from stipula.errors import InputError
from stipula.schema.linked import definition_name, reference_to
from stipula.schema.traversal import descendants
from stipula.sources.typespec.compilation import Compilation
from stipula.sources.typespec.lines import declarations_named

_DEFS = "#/$defs/"
_COMPONENTS = "#/components/schemas/"
_NO_SUBJECTS = (
    "compiles to no schemas. The OpenAPI emitter writes the types of the @service namespace, and "
    "the JSON Schema emitter those marked @jsonSchema: check `emit` in tspconfig.yaml"
)


def build_bundle(compilation: Compilation) -> JsonObject:
    """Join all that was emitted. Where both emitters wrote a type, the OpenAPI one counts."""
    openapi = _only_openapi_document(compilation)
    definitions = openapi.get("components", {}).get("schemas", {})
    for name, schema in _json_schema_definitions(compilation).items():
        if name not in definitions:
            definitions[name] = schema
        elif len(declarations_named(compilation, name)) > 1:
            raise _name_clash(compilation, name)
    if not definitions and not openapi.get("paths"):
        raise InputError(compilation.location(), _NO_SUBJECTS)
    if openapi.get("paths"):
        _move_references(definitions, _DEFS, _COMPONENTS)
        components = {**openapi.get("components", {}), "schemas": definitions}
        return {**openapi, "components": components}
    _move_references(definitions, _COMPONENTS, _DEFS)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}


def _only_openapi_document(compilation: Compilation) -> JsonObject:
    outputs = compilation.outputs("openapi")
    if not outputs:
        return {}
    if len(outputs) == 1:
        return outputs[0].content
    decorators = compilation.reply["decorators"]
    what = "service"
    spot = decorators.get("$service")
    if decorators.get("$versioned"):
        what = "version"
        spot = decorators["$versioned"]
    names = ", ".join(output.name for output in outputs)
    raise InputError(
        compilation.location(spot),
        f"compiles to several {what}s at once ({names}), but a contract is one {what}: "
        "give each an entry point of its own",
    )


def _json_schema_definitions(compilation: Compilation) -> JsonObject:
    """Make a definition of each file, and of each type that was inlined into one."""
    outputs = compilation.outputs("json-schema")
    versioned = compilation.reply["decorators"].get("$versioned")
    if outputs and versioned:
        raise InputError(
            compilation.location(versioned),
            "holds several versions at once, which the JSON Schema emitter merges, but a contract "
            "is one version: give each an entry point of its own",
        )
    for name, count in Counter(output.name for output in outputs).items():
        if count > 1:
            raise _name_clash(compilation, name)
    names_by_id = {schema.get("$id", ""): name for name, schema in outputs}
    definitions: JsonObject = {}
    for name, schema in outputs:
        schema.pop("$schema", None)
        parts = {name: schema, **schema.pop("$defs", {})}
        if parts[name] is not schema:  # a type that was inlined has the file's own name
            raise _name_clash(compilation, name)
        _change_references(parts, partial(_to_definition, schema.pop("$id", ""), names_by_id))
        for part_name, part in parts.items():
            if definitions.setdefault(part_name, part) != part:
                raise _name_clash(compilation, part_name)
    return dict(sorted(definitions.items()))


def _to_definition(base: str, names_by_id: dict[str, str], reference: str) -> str:
    """Turn a reference in the file whose `$id` is `base` into one within the bundle."""
    if reference.startswith(_DEFS):
        return reference_to(definition_name(reference))
    name = names_by_id.get(reference) or names_by_id.get(urljoin(base, reference))
    if name:
        return reference_to(name)
    return reference


def _move_references(definitions: JsonObject, old: str, new: str) -> None:
    def change(reference: str) -> str:
        if reference.startswith(old):
            return new + reference.removeprefix(old)
        return reference

    _change_references(definitions, change)


def _change_references(definitions: JsonObject, change: Callable[[str], str]) -> None:
    for definition in definitions.values():
        for _, node in descendants(definition):
            if isinstance(node.get("$ref"), str):
                node["$ref"] = change(node["$ref"])
            match node:
                case {"discriminator": {"mapping": dict(mapping)}}:
                    mapping.update({tag: change(target) for tag, target in mapping.items()})


def _name_clash(compilation: Compilation, name: str) -> InputError:
    declarations = declarations_named(compilation, name)
    location = compilation.location()
    if declarations:
        location = compilation.location(declarations[-1]["spot"])
    return InputError(
        location,
        f"several types are emitted under the name {name}: rename one, or give it a @friendlyName",
    )
