"""The files of one generated package."""

import keyword
from collections.abc import Iterator

from stipula.codegen.catalog import Catalog, catalog_of
from stipula.codegen.clients.files import client_files
from stipula.codegen.expressions import Types
from stipula.codegen.modules import type_modules
from stipula.codegen.runtime.natives import compiled_for
from stipula.codegen.spelling import SpelledTypes
from stipula.codegen.text import json_literal, render
from stipula.codegen.widening import Widener
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.schema.traversal import descendants

_REQUIREMENTS = [
    "jsonschema-rs>=0.66.1,<0.67",
    "pydantic>=2.14,<3",
    "pydantic-core>=2.50,<3",
    "typing-extensions>=4.15,<5",
]


def package_files(
    contract: Contract, *, formats: str, types: str, client: bool, credit: str | None, runtime: str
) -> dict[str, str]:
    """`runtime` is the relative import of the runtime module."""
    catalog, native = catalog_of(contract), types == "native"
    compiled = compiled_for(catalog.definitions, formats, types)
    declared = Widener(catalog, compiled, native=native).run()
    declared.synonyms |= dict(_repeated(catalog, declared))
    spelled = SpelledTypes(catalog, declared)
    tools = [subject.entry for subject in contract.subjects.values() if subject.kind is TOOL]
    functions = ["adapter", *(["tool_list"] if tools else []), "unknown_parts"]
    document = {"formats": formats, "types": types, **_document(catalog, declared)}
    files = type_modules(spelled, functions, credit)
    files["_schema.py"] = render(
        "schema",
        runtime=runtime,
        native=native,
        document=json_literal(document, levels=2),
        tools=tools and json_literal(tools, levels=2),
    )
    if short_names := dict(_short_names(catalog, declared)):
        files["definitions.py"] = render("definitions", short_names=short_names)
    of_client, needed = client_files(contract, spelled) if client else ({}, [])
    files |= of_client
    files["requirements.txt"] = "".join(f"{line}\n" for line in sorted([*_REQUIREMENTS, *needed]))
    return files


def _document(catalog: Catalog, types: Types) -> Json:
    paths = {
        id(node): [key, *path]
        for key, definition in catalog.definitions.items()
        for path, node in descendants(definition)
    }
    return {
        "subjects": {
            subject: {side: types.values[key] for side, key in sides.items()}
            for subject, sides in sorted(catalog.subjects.items())
        },
        "synonyms": dict(sorted(types.synonyms.items())),
        "schemas": {
            name: [paths.get(id(node), node) for node in declared.nodes]
            for name, declared in sorted(types.names().items())
        },
        "definitions": dict(sorted(catalog.definitions.items())),
    }


def _repeated(catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    """A shared definition, and each class inside it, under the name of each of its users."""
    for name, key in catalog.synonyms.items():
        yield name, types.original(catalog.names[key])
        for suffix, inner in _inside(key, catalog, types):
            yield catalog.taken.claim(name + suffix), inner


def _short_names(catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    for name, (key, *rivals) in catalog.short_names.items():
        if not rivals and not keyword.iskeyword(name):
            yield name, catalog.names[key]
            yield from ((name + suffix, inner) for suffix, inner in _inside(key, catalog, types))


def _inside(key: str, catalog: Catalog, types: Types) -> Iterator[tuple[str, str]]:
    for inner in types.inside.get(key, ()):
        yield inner.removeprefix(catalog.names[key]), inner
