"""Puts together the files of one generated package."""

import keyword
import posixpath

from stipula.codegen.catalog import Catalog, build_catalog
from stipula.codegen.copying import RUNTIME_FOLDER, PackagePart, copy_runtime
from stipula.codegen.modules import write_type_modules
from stipula.codegen.naming import sort_by_owner
from stipula.codegen.package_types import PackageTypes
from stipula.codegen.runtime.natives import compiled_for
from stipula.codegen.schema_document import make_schema_document
from stipula.codegen.spelling import SpelledTypes
from stipula.codegen.text import json_literal, render
from stipula.codegen.widening import widen
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract

_COPIED = [
    "codegen/runtime",
    "documents/json_types.py",
    "schema/explaining",
    "wire/reading/expected.py",
    "wire/reading/values.py",
]
_REQUIREMENTS = [
    "jsonschema-rs>=0.60.1",
    # Before 2.14.2, JSON text loses an extra key that is spelled like an attribute.
    "pydantic>=2.14.2,<3",
    "pydantic-core>=2.50.2",
    "typing-extensions>=4.16",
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

    is_native = types == "native"
    catalog = build_catalog(contract)
    defined = widen(catalog, compiled_for(catalog.definitions, formats, types), native=is_native)
    _add_shared_names(catalog, defined)

    tools = [subject.entry for subject in contract.subjects.values() if subject.kind is TOOL]
    functions = ["adapter", "unknown_parts"]
    if tools:
        functions.insert(1, "tool_list")
    files = write_type_modules(defined, functions, native=is_native, credit=credit)
    files["_schema.py"] = render(
        "schema",
        runtime=runtime,
        native=is_native,
        document=json_literal(make_schema_document(catalog, defined, formats, types), levels=2),
        tools=tools and json_literal(tools, levels=2),
    )
    short_names = _find_short_names(catalog, defined)
    if short_names:
        files["definitions.py"] = render("definitions", short_names=short_names)

    parts = [PackagePart(files, _COPIED, _REQUIREMENTS)]
    spelled = SpelledTypes(catalog, defined)
    # Each of these is slow to import, and so is imported only when it is wanted.
    if client:
        from stipula.codegen.clients.files import client_files

        parts.append(client_files(contract, spelled, runtime))
    if service:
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


def _add_shared_names(catalog: Catalog, types: PackageTypes) -> None:
    """Give a shared definition, and each class inside it, a name after each of its users."""
    for name, key in catalog.synonyms.items():
        types.synonyms[name] = types.get_original(catalog.names[key])
        for inner in types.inside.get(key, ()):
            suffix = inner.removeprefix(catalog.names[key])
            types.synonyms[catalog.taken.claim(name + suffix)] = inner


def _find_short_names(catalog: Catalog, types: PackageTypes) -> dict[str, str]:
    """Find the full name of each of the tools' definitions on which all the tools agree."""
    full_names = {}
    for name, keys in catalog.short_names.items():
        if len(keys) > 1 or keyword.iskeyword(name):
            continue
        (key,) = keys
        full_names[name] = catalog.names[key]
        for inner in types.inside.get(key, ()):
            suffix = inner.removeprefix(catalog.names[key])
            full_names[name + suffix] = inner
    return {name: full_names[name] for name in sort_by_owner(full_names)}
