"""An OpenAPI document: its schemas are the subjects, and the rest is metadata."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.schema.resources import UnresolvedError
from stipula.sources.json_schema import add_definitions, link_definitions
from stipula.sources.source_files import SourceFiles

_NOT_OPERATIONS = ("openapi", "info", "jsonSchemaDialect", "$schema", "$self", "components")


def read_openapi(source: SourceFiles) -> Contract:
    resources, data = source.resources(), source.document.data
    root = resources.add(Place(source.document), source.file).place
    schemas: dict[str, Place] = {}
    add_definitions(schemas, container := root.child("components", "schemas"))
    contract = link_definitions(schemas, resources, root if schemas else container)
    operations = {key: value for key, value in data.items() if key not in _NOT_OPERATIONS}
    components = data.get("components")
    if isinstance(components, dict):
        others = {key: value for key, value in components.items() if key != "schemas"}
        operations |= {"components": others} if others else {}
    if source.file and (files := _reached_files(operations, root, source.file, source)):
        operations["operationFiles"] = files
    return replace(contract, metadata=operations)


def _reached_files(
    operations: Json, root: Place, file: str, source: SourceFiles
) -> dict[str, Json]:
    """An edit to one of these is an edit to the operations."""
    reached: dict[str, Json] = {}
    pending = [(file, operations, root)]
    while pending:
        referrer, value, place = pending.pop()
        for address, at in _file_references(value, place):
            try:
                opened = source.open(posixpath.join(posixpath.dirname(referrer), address))
            except UnresolvedError as error:
                raise at.error(f"the reference {address!r} leads nowhere: {error}") from error
            if opened and opened[0] != file and opened[0] not in reached:
                name, document = opened
                reached[name] = document.data
                pending.append((name, document.data, Place(document)))
    return dict(sorted(reached.items()))


def _file_references(value: Json, place: Place) -> Iterator[tuple[str, Place]]:
    if isinstance(value, dict):
        reference = value.get("$ref")
        if isinstance(reference, str) and not reference.startswith("#") and ":" not in reference:
            yield unquote(reference.partition("#")[0]), place.child("$ref")
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(part, dict | list):
                yield from _file_references(part, place.child(key))
