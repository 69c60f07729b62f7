"""Which line of TypeSpec became each definition, property and operation."""

import re
from collections.abc import Iterator

from stipula.documents.pointers import Json, to_pointer
from stipula.sources.typespec.compilation import Compilation

# The OpenAPI emitter writes further forms of a model, by what is visible in each request.
_VIEW = re.compile(r"(?<=.)(MergePatch\w+|(Read|Create|Update|Delete|Query|Or|Item)+)$")


def declarations_named(compilation: Compilation, name: str) -> list[Json]:
    """Emitters drop some or all of a type's namespaces; the least qualified comes first."""
    declarations = compilation.reply["declarations"]
    found = (each for each in declarations if f".{each['name']}".endswith(f".{name}"))
    return sorted(found, key=lambda each: len(each["name"]))


def source_lines(compilation: Compilation, bundle: Json) -> dict[str, str]:
    """`file:line` for pointers into the bundle, with files named from the entry point's folder."""
    sources = compilation.sources
    lines = {}
    for pointer, spot in _spots(compilation, bundle):
        if spot and (path := compilation.original(spot["file"])) in sources.texts:
            lines[pointer] = f"{sources.relative(path)}:{spot['line']}"
    return lines


def _spots(compilation: Compilation, bundle: Json) -> Iterator[tuple[str, Json]]:
    for operation in compilation.reply["operations"]:
        if operation["verb"] in bundle.get("paths", {}).get(operation["path"], ()):
            yield to_pointer(("paths", operation["path"], operation["verb"])), operation["spot"]
    home = ("$defs",) if "$defs" in bundle else ("components", "schemas")
    for name in bundle.get("$defs") or bundle["components"]["schemas"]:
        candidates = (declarations_named(compilation, each) for each in (name, _VIEW.sub("", name)))
        if declaration := next((found[0] for found in candidates if found), None):
            yield to_pointer((*home, name)), declaration["spot"]
            for member, spot in declaration["properties"]:
                yield to_pointer((*home, name, "properties", member)), spot
