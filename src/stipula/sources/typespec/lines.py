"""Which line of TypeSpec became each definition, property and operation."""

import re
from collections.abc import Iterator

from stipula.documents.json_types import JsonObject
from stipula.documents.pointers import to_pointer, value_at
from stipula.sources.typespec.compilation import Compilation

# The OpenAPI emitter writes further forms of a model, by what is visible in each request.
_VIEW = re.compile(r"(?<=.)(MergePatch\w+|(Read|Create|Update|Delete|Query|Or|Item)+)$")


def declarations_named(compilation: Compilation, name: str) -> list[JsonObject]:
    """List the types that may be emitted under `name`, the least qualified first.

    Emitters drop some or all of a type's namespaces.
    """
    declarations = compilation.reply["declarations"]
    found = (each for each in declarations if f".{each['name']}".endswith(f".{name}"))
    return sorted(found, key=lambda each: len(each["name"]))


def source_lines(compilation: Compilation, bundle: JsonObject) -> dict[str, str]:
    """Map pointers into the bundle to `file:line`, with paths from the entry point's folder."""
    sources = compilation.sources
    lines = {}
    for pointer, spot in _spots(compilation, bundle):
        if not spot:
            continue
        path = compilation.original(spot["file"])
        if path in sources.texts:
            lines[pointer] = f"{sources.relative(path)}:{spot['line']}"
    return lines


def _spots(compilation: Compilation, bundle: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    for operation in compilation.reply["operations"]:
        if operation["verb"] in bundle.get("paths", {}).get(operation["path"], ()):
            yield to_pointer(("paths", operation["path"], operation["verb"])), operation["spot"]
    home = "/components/schemas"
    if "$defs" in bundle:
        home = "/$defs"
    for name in value_at(bundle, home):
        declarations = declarations_named(compilation, name)
        declarations = declarations or declarations_named(compilation, _VIEW.sub("", name))
        if not declarations:
            continue
        yield home + to_pointer([name]), declarations[0]["spot"]
        for member, spot in declarations[0]["properties"]:
            yield home + to_pointer([name, "properties", member]), spot
