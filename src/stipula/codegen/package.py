"""The files of one generated package."""

import keyword
import posixpath
from collections.abc import Iterator

from stipula.codegen.catalog import Catalog, catalog_of
from stipula.codegen.clients.files import client_files
from stipula.codegen.copying import RUNTIME_FOLDER, PackagePart, copy_runtime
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

_COPIED = [
    "codegen/runtime",
    "documents/json_types.py",
    "schema/explaining",
    "wire/reading/expected.py",
    "wire/reading/values.py",
]
_REQUIREMENTS = [
    "jsonschema-rs>=0.60.1",
    "pydantic>=2.14,<3",
    "pydantic-core>=2.50",
    "typing-extensions>=4.15",
]


def package_files(
    contract: Contract,
    package: str,
    *,
    formats: str,
    types: str,
    client: bool,
    service: bool,
    credit: str | None,
) -> dict[str, str]:
    """Return the files of a package and of its runtime, by their paths in the models root."""
    # This is how the package's modules import the runtime, which lies in the root.
    runtime = f".{RUNTIME_FOLDER}"
    if package:
        runtime = f"..{RUNTIME_FOLDER}"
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
    parts = [PackagePart(files, _COPIED, _REQUIREMENTS)]
    if client:
        parts.append(client_files(contract, spelled, runtime))
    if service:
        # Planning a service takes the solver, which is slow to import.
        from stipula.codegen.servers.files import service_files

        parts.append(service_files(contract, spelled, runtime))
    return _join_parts(parts, package)


def _join_parts(parts: list[PackagePart], package: str) -> dict[str, str]:
    files: dict[str, str] = {}
    requirements: set[str] = set()
    for part in parts:
        files |= copy_runtime(part.copied)
        requirements.update(part.requirements)
        for path, text in part.files.items():
            files[posixpath.join(package, path)] = text
    lines = [f"{requirement}\n" for requirement in sorted(requirements)]
    files[posixpath.join(package, "requirements.txt")] = "".join(lines)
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
        "undirected": dict(
            sorted((types.values[key], node) for key, node in catalog.undirected.items())
        ),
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
