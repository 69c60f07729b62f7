"""The emitters' files as one bundle, or as one OpenAPI document where there are operations."""

from collections import Counter
from collections.abc import Callable
from urllib.parse import unquote, urljoin

from stipula.documents.pointers import Json, unescape_token
from stipula.errors import InputError
from stipula.schema.linked import reference_to
from stipula.schema.traversal import descendants
from stipula.sources.typespec.compilation import Compilation
from stipula.sources.typespec.lines import declarations_named

_DEFS = "#/$defs/"
_COMPONENTS = "#/components/schemas/"
_NO_SUBJECTS = (
    "compiles to no schemas. The OpenAPI emitter writes the types of the @service namespace, and "
    "the JSON Schema emitter those marked @jsonSchema: check `emit` in tspconfig.yaml"
)


def build_bundle(compilation: Compilation) -> Json:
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
        return {**openapi, "components": {**openapi.get("components", {}), "schemas": definitions}}
    _move_references(definitions, _COMPONENTS, _DEFS)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}


def _only_openapi_document(compilation: Compilation) -> Json:
    outputs = compilation.outputs("openapi")
    if len(outputs) > 1:
        decorators = compilation.reply["decorators"]
        versioned = decorators.get("$versioned")
        what = "version" if versioned else "service"
        raise InputError(
            compilation.location(versioned or decorators.get("$service")),
            f"compiles to several {what}s at once ({', '.join(name for name, _ in outputs)}), but "
            f"a contract is one {what}: give each an entry point of its own",
        )
    return outputs[0][1] if outputs else {}


def _json_schema_definitions(compilation: Compilation) -> dict[str, Json]:
    """Each file and each type that was inlined into one, joined by plain references."""
    outputs = compilation.outputs("json-schema")
    if outputs and (versioned := compilation.reply["decorators"].get("$versioned")):
        raise InputError(
            compilation.location(versioned),
            "holds several versions at once, which the JSON Schema emitter merges, but a contract "
            "is one version: give each an entry point of its own",
        )
    for name, count in Counter(name for name, _ in outputs).items():
        if count > 1:
            raise _name_clash(compilation, name)
    names = {schema.get("$id"): name for name, schema in outputs}
    definitions: dict[str, Json] = {}
    for name, schema in outputs:
        schema.pop("$schema", None)
        parts = {name: schema, **schema.pop("$defs", {})}
        _change_references(parts, _to_definition(schema.pop("$id", ""), names))
        for part_name, part in parts.items():
            if definitions.setdefault(part_name, part) != part or parts[name] is not schema:
                raise _name_clash(compilation, part_name)
    return dict(sorted(definitions.items()))


def _to_definition(base: str, names: dict[str, str]) -> Callable[[str], str]:
    def change(reference: str) -> str:
        if reference.startswith(_DEFS):
            return reference_to(unescape_token(unquote(reference.removeprefix(_DEFS))))
        name = names.get(reference) or names.get(urljoin(base, reference))
        return reference_to(name) if name else reference

    return change


def _move_references(definitions: dict[str, Json], old: str, new: str) -> None:
    def change(reference: str) -> str:
        return new + reference.removeprefix(old) if reference.startswith(old) else reference

    _change_references(definitions, change)


def _change_references(definitions: dict[str, Json], change: Callable[[str], str]) -> None:
    for definition in definitions.values():
        for _, node in descendants(definition):
            if isinstance(node.get("$ref"), str):
                node["$ref"] = change(node["$ref"])
            match node:
                case {"discriminator": {"mapping": dict(mapping)}}:
                    mapping.update({tag: change(target) for tag, target in mapping.items()})


def _name_clash(compilation: Compilation, name: str) -> InputError:
    spots = [declaration["spot"] for declaration in declarations_named(compilation, name)]
    return InputError(
        compilation.location(spots[-1] if spots else None),
        f"several types are emitted under the name {name}: rename one, or give it a @friendlyName",
    )
