"""What a contract uses of the files that hold none of its subjects."""

from stipula.contract.model import Contract
from stipula.contract.protocols import HTTP
from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import from_pointer
from stipula.documents.reading import YAML_SUFFIXES
from stipula.schema.dialects import DEFINITION_KEYWORDS, DRAFT_2020
from stipula.sources.openapi_versions import embedded_schemas
from stipula.sources.source_files import SourceFiles


def referenced_files(contract: Contract, source: SourceFiles) -> dict[str, JsonValue]:
    """Give each such file without the definitions that this contract does not use.

    An edit to one of those is no change to this contract.
    """
    pointers: dict[Document, list[str]] = {}
    for place in contract.definition_places.values():
        pointers.setdefault(place.document, []).append(place.pointer)
    own_files = set(source.own_files)
    return {
        name: _used_part(document, pointers.get(document, []), contract)
        for name, document in (source.opened | source.carried).items()
        if name not in own_files or name in source.carried
    }


def outward_addresses(data: JsonValue) -> list[str]:
    """List the files and URLs that a document refers to, without their fragments.

    The document need not be well formed, and so any `$ref` counts, wherever it stands.
    """
    references: list[JsonValue] = []
    pending = [data]
    for value in pending:
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()
            references.append(value.get("$ref"))
            match value.get("discriminator"):
                case {"mapping": dict(mapping)}:
                    references += [one for one in mapping.values() if names_a_file(str(one))]
    addresses = [one.partition("#")[0] for one in references if isinstance(one, str)]
    return [address for address in dict.fromkeys(addresses) if address]


def names_a_file(target: str) -> bool:
    """Tell whether a value of a discriminator's mapping is an address, and no component's name."""
    address = target.partition("#")[0].lower()
    return "/" in address or address.endswith((".json", *YAML_SUFFIXES))


def _used_part(document: Document, pointers: list[str], contract: Contract) -> JsonValue:
    data: JsonValue = document.data
    if not isinstance(data, dict):
        return data
    embedding = embedded_schemas(data)
    # An OpenAPI contract may also use the other document's parameters and responses.
    if embedding and pointers and contract.protocol is not HTTP:
        container = embedding.container
        if all(pointer.startswith(f"{container}/") for pointer in pointers):
            names = {from_pointer(pointer.removeprefix(container))[0] for pointer in pointers}
            schemas = Place(document, container).value
            return {"$defs": {name: schemas[name] for name in sorted(names)}}
    return _without_unused_definitions(data, pointers)


def _without_unused_definitions(data: JsonObject, pointers: list[str]) -> JsonObject:
    used = {from_pointer(pointer)[:2] for pointer in pointers}
    kept = dict(data)
    for keyword in DEFINITION_KEYWORDS:
        definitions = data.get(keyword)
        if isinstance(definitions, dict):
            names = [name for name in definitions if (keyword, name) in used]
            kept[keyword] = {name: definitions[name] for name in names}
    if kept.get("$schema") == DRAFT_2020.uri:  # which is meant without it too
        del kept["$schema"]
    return kept
