"""OpenAPI operations. They are not compared, but they tell which way each schema flows."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from stipula.compare.pending import PendingFinding
from stipula.contract.model import Contract, Direction
from stipula.documents.document import Place
from stipula.documents.equality import same_json
from stipula.documents.pointers import Json, from_pointer, to_pointer, value_at

_FILES = "operationFiles"
# How many keys below each of these a finding stands.
_DEPTHS = {"paths": 2, "webhooks": 2, "components": 2, _FILES: 1, "security": 0, "servers": 0}
_PROSE = {"description", "summary", "title", "example", "examples", "externalDocs", "tags"}
_PROSE |= {"$comment"}
# The keys of these are names that people chose, so a `description` among them is no prose.
_NAMED = {"properties", "patternProperties", "$defs", "dependentSchemas", "headers", "encoding"}
_NAMED |= {"parameters", "responses", "requestBodies", "schemas", "securitySchemes", "pathItems"}
_NAMED |= {"callbacks", "webhooks", "links", "variables", "mediaTypes"}
_VERBATIM = {"const", "enum", "default", "security", "scopes", "mapping", "dependentRequired"}
_FLOWS: dict[str, Direction] = {
    "requestBody": "input",
    "parameters": "input",
    "responses": "output",
}
_OPPOSITE: dict[Direction, Direction] = {"input": "output", "output": "input"}


def operation_findings(old: Contract, new: Contract) -> Iterator[PendingFinding]:
    for key, depth in _DEPTHS.items():
        before, after = (_without_prose(one.metadata.get(key, {}), key) for one in (old, new))
        for path, values in _differences(before, after, (key,), depth):
            verb = "is new" if values[0] is None else "is gone" if values[1] is None else "changed"
            message = f"{' '.join(path)} {verb}. Operations are not compared: check this yourself."
            location = to_pointer(path)
            place = Place(new.place.document, location)
            yield PendingFinding("operation-changed", "", message, place, values, location=location)


def _differences(
    old: Json, new: Json, path: tuple[str, ...], depth: int
) -> Iterator[tuple[tuple[str, ...], list[Json]]]:
    if depth and isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*path, key), depth - 1)
    elif not same_json(old, new):
        yield path, [old, new]


def _without_prose(value: Json, key: str | None) -> Json:
    if key in _VERBATIM:
        return value
    if isinstance(value, list):
        return [_without_prose(item, None) for item in value]
    if not isinstance(value, dict):
        return value
    if key in _NAMED:
        return {name: _without_prose(part, None) for name, part in value.items()}
    return {name: _without_prose(part, name) for name, part in value.items() if name not in _PROSE}


def flows_in_operations(contract: Contract) -> set[tuple[str, Direction]] | None:
    """The schemas that operations name, and their directions. None if a reference is unclear."""
    tracer = _Tracer(contract)
    try:
        tracer.trace(contract.metadata.get("paths"), "", None, is_reversed=False)
        tracer.trace(contract.metadata.get("webhooks"), "", None, is_reversed=True)
    except LookupError:
        return None
    return tracer.flows


class _Tracer:
    def __init__(self, contract: Contract) -> None:
        self._files = {"": dict(contract.metadata), **contract.metadata.get(_FILES, {})}
        self._followed: set[object] = set()
        self.flows: set[tuple[str, Direction]] = set()

    def trace(self, value: Json, file: str, flow: Direction | None, is_reversed: bool) -> None:
        """In a callback or a webhook the server is the caller, so directions are reversed."""
        for item in value if isinstance(value, list) else ():
            self.trace(item, file, flow, is_reversed)
        for key, part in value.items() if isinstance(value, dict) else ():
            if key == "$ref" and isinstance(part, str):
                self._follow(unquote(part), file, flow, is_reversed)
            elif flow:
                self.trace(part, file, flow, is_reversed)
            else:
                self.trace(part, file, _FLOWS.get(key), is_reversed != (key == "callbacks"))

    def _follow(self, reference: str, file: str, flow: Direction | None, is_reversed: bool) -> None:
        address, _, pointer = reference.partition("#")
        if pointer.startswith("/components/schemas/"):
            for direction in [flow] if flow else _OPPOSITE:
                name = from_pointer(pointer)[2]
                self.flows.add((name, _OPPOSITE[direction] if is_reversed else direction))
            return
        if address:
            file = posixpath.normpath(posixpath.join(posixpath.dirname(file), address))
        if (key := (file, pointer, flow, is_reversed)) not in self._followed:
            self._followed.add(key)
            self.trace(value_at(self._files[file], pointer), file, flow, is_reversed)
