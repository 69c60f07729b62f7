"""Finds the contracts that a folder already holds."""

import os
from collections.abc import Iterator
from pathlib import Path

from stipula.contract import read_contract
from stipula.contract.folders import candidate_files
from stipula.contract.recognition import recognise
from stipula.documents import DISK, Json, read_document
from stipula.errors import StipulaError

_SHAPES = ("properties", "$ref", "allOf", "anyOf", "oneOf", "enum", "items")


def discover_sources(root: Path) -> list[Path]:
    """Each TypeSpec project, tool list and OpenAPI document, and each folder of JSON Schemas."""
    projects = [path for path in DISK.walk(root) if path.name == "main.tsp"]
    whole, schemas = list(projects), []
    for path in candidate_files(root, ("**",), DISK):
        if "tsp-output" not in path.relative_to(root).parts:
            kind = _kind(path)
            whole += [path] if kind == "whole" else []
            schemas += [path] if kind == "schema" else []
    return [*_schema_sources(root, schemas, whole), *whole]


def _kind(path: Path) -> str | None:
    try:
        document = read_document(path)
        form = recognise(document)
    except StipulaError:
        return None  # if it lies among schemas, loading them will name it
    if form == "openapi" or (form == "tools" and _lists_tools(document.data)):
        return "whole"
    is_schema = form == "bundle" or (form == "schema" and _looks_like_schema(document.data))
    return "schema" if is_schema else None


def _lists_tools(data: Json) -> bool:
    tools = data.get("result", data).get("tools") if isinstance(data, dict) else data
    return any(isinstance(tool, dict) and "inputSchema" in tool for tool in tools or ())


def _looks_like_schema(data: Json) -> bool:
    if not isinstance(data, dict):
        return False
    if "$schema" in data:
        return "json-schema.org/" in str(data["$schema"])
    is_typed = data.get("type") in ("object", "array", "string", "integer", "number", "boolean")
    return is_typed or (
        "type" not in data and "title" in data and any(key in data for key in _SHAPES)
    )


def _schema_sources(root: Path, schemas: list[Path], whole: list[Path]) -> Iterator[Path]:
    """One source for each top-level folder, unless their schemas need each other's `$id`."""
    groups: dict[str, list[Path]] = {}
    for path in schemas:
        parts = path.relative_to(root).parts
        groups.setdefault(parts[0] if len(parts) > 1 else "", []).append(path)
    sources = [source for group in groups.values() for source in _covering(root, group, whole)]
    if len(groups) > 1 and any(read_contract(source, DISK, root).defects for source in sources):
        sources = _covering(root, schemas, whole)
    yield from sources


def _covering(root: Path, schemas: list[Path], whole: list[Path]) -> list[Path]:
    folder = Path(os.path.commonpath([path.parent for path in schemas]))
    is_shared = folder == root or any(path.is_relative_to(folder) for path in whole)
    if not is_shared:
        return [folder]
    ending = ".schema.json" if all(path.name.endswith(".schema.json") for path in schemas) else ""
    is_flat = all(path.parent == folder for path in schemas)
    if not ending and any(
        path.parent == folder or (not is_flat and path.is_relative_to(folder)) for path in whole
    ):
        return schemas
    suffixes = {path.suffix for path in schemas}
    pattern = f"*{ending or (suffixes.pop() if len(suffixes) == 1 else '')}"
    return [folder / pattern if is_flat else folder / "**" / pattern]
