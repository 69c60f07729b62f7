"""Finds the contracts that a folder already holds."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from stipula.documents.files import DISK, absolute, native_path
from stipula.documents.git import ignored_by_git
from stipula.documents.pointers import Json
from stipula.documents.reading import read_document
from stipula.documents.text import read_text
from stipula.errors import StipulaError
from stipula.sources.folders import candidate_files, has_shape, is_member, split_glob
from stipula.sources.loading import read_contract
from stipula.sources.openapi_versions import require_known_version
from stipula.sources.readers import OPENAPI, recognise
from stipula.sources.recognition import (
    foreign_keys,
    has_properties,
    lists_tools,
    names_a_draft,
)
from stipula.sources.typespec.sources import read_sources

_Kind = Literal["api", "tools", "schema", "harmless", "unusable"]

_MANIFESTS = ("package.json", "pyproject.toml", "go.mod", "Cargo.toml", "pom.xml")
_ASIDE = re.compile(r"_*tests?_*|testdata|fixtures|examples?|vendor|third_party|dist|build|target")
_SAYS_SCHEMA = re.compile(r"""["']?\$schema["']?\s*:\s*["']?https?://json-schema\.org/""")
_SAYS_API = re.compile(
    r"""^[{\s]*["']?(openapi|swagger|asyncapi)["']?\s*:\s*["']?\d""", re.MULTILINE
)
_API_CONTENT = {"paths", "webhooks", "components", "definitions"}
_SAYS_PROPERTIES = re.compile(r'"properties"\s*:')


def discover_sources(root: Path) -> list[Path]:
    """Each TypeSpec project, tool list and OpenAPI document, and each folder of JSON Schemas."""
    kinds = {path: _kind(path) for path in candidate_files(root, ("**",), DISK)}
    typespec = [path for path in DISK.walk(root) if path.suffix == ".tsp"]
    found = [path for path, kind in kinds.items() if kind in ("api", "tools", "schema")]
    own = _own(root, [*typespec, *found])
    parts = _parts_of(root, [path for path in own if kinds.get(path) == "api"]) if own[1:] else ()
    own = [path for path in own if path not in parts]
    schemas = [path for path in own if kinds.get(path) == "schema"]
    strangers = {path for path, kind in kinds.items() if kind != "harmless"} - set(schemas)
    sources = [
        *_schema_sources(root, schemas, strangers),
        *_entry_points([path for path in own if path.suffix == ".tsp"]),
        *(path for path in own if kinds.get(path) in ("api", "tools")),
    ]
    if not sources:
        _explain_unusable(strangers)
    return sources


def _kind(path: Path) -> _Kind:
    try:
        document = read_document(path)
    except StipulaError:
        return "schema" if _is_broken_schema(path) else "unusable"  # loading will name the fault
    try:
        if recognise(document) is OPENAPI:
            require_known_version(document)
            return "unusable" if _API_CONTENT.isdisjoint(document.data) else "api"
        if lists_tools(document.data):
            return "tools"
    except StipulaError:
        return "unusable" if isinstance(document.data, dict) else "harmless"
    return "schema" if is_member(document) and _is_telling(document.data) else "harmless"


def _is_broken_schema(path: Path) -> bool:
    with suppress(StipulaError):
        text = read_text(path)
        is_api = "openapi" in text or "swagger" in text
        return bool(_SAYS_SCHEMA.search(text) or (_SAYS_PROPERTIES.search(text) and not is_api))
    return False


def _is_telling(data: Json) -> bool:
    """Enough to make its folder a source, as `{}` or a settings file with an `enum` is not."""
    if not isinstance(data, dict):
        return False
    if "$schema" in data:
        return names_a_draft(data)
    is_object = data.get("type") == "object" and has_properties(data)
    return is_object or (has_shape(data) and set(foreign_keys(data)) <= {"id", "version"})


def _parts_of(root: Path, documents: list[Path]) -> set[Path]:
    """The files that these refer to, and each second spelling of one: in JSON beside YAML."""
    parts: set[Path] = set()
    seen: list[Json] = []
    for path in sorted(documents, key=lambda path: path.suffix == ".json"):
        if path not in parts:
            contract = read_contract(path, DISK, root)
            parts.update(absolute(path.parent / native_path(name)) for name in contract.referenced)
            parts.update([path] if contract.frozen in seen else [])
            seen.append(contract.frozen)
    return parts


def _explain_unusable(paths: Iterable[Path]) -> None:
    """A description of an API is no less there for being unreadable to us."""
    for path in sorted(paths):
        if _SAYS_API.search(DISK.read_bytes(path).decode(errors="replace")):
            read_contract(path)


def _own(root: Path, paths: list[Path]) -> list[Path]:
    """Without what is built, copied or there for tests, unless there is nothing else."""
    ignored = ignored_by_git(root, paths)
    paths = [path for path in paths if "tsp-output" not in path.relative_to(root).parts]
    kept = [path for path in paths if path not in ignored] or paths
    return [path for path in kept if not _is_aside(root, path)] or kept


def _is_aside(root: Path, path: Path) -> bool:
    return any(map(_ASIDE.fullmatch, _home(root, path).relative_to(root).parts))


def _home(root: Path, path: Path) -> Path:
    """The top-level folder of its package: in a monorepo, each package has contracts of its own."""
    package = next(
        folder
        for folder in path.parents
        if folder == root or any((folder / name).exists() for name in _MANIFESTS)
    )
    return _step(package, path)


def _step(folder: Path, path: Path) -> Path:
    return folder if path.parent == folder else folder / path.relative_to(folder).parts[0]


def _grouped(paths: list[Path], key: Callable[[Path], Path]) -> list[list[Path]]:
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        groups.setdefault(key(path), []).append(path)
    return list(groups.values())


def _entry_points(files: list[Path]) -> list[Path]:
    """Each `main.tsp`, and any file outside their folders, that none of the others imports."""
    folders = {path.parent for path in files if path.name == "main.tsp"}
    entries = [
        path for path in files if path.name == "main.tsp" or folders.isdisjoint(path.parents)
    ]
    reach = {entry: read_sources(entry, DISK).texts for entry in entries}
    for entry in reversed(entries):
        if any(entry in imported for other, imported in reach.items() if other != entry):
            del reach[entry]
    return list(reach)


def _schema_sources(root: Path, schemas: list[Path], strangers: set[Path]) -> list[Path]:
    """One source for each home, unless their schemas need each other's `$id`."""
    groups = _grouped(schemas, lambda path: _home(root, path))
    sources = [
        source
        for group in groups
        for source in _covering(root, group, strangers | set(schemas).difference(group))
    ]
    if len(groups) > 1 and any(read_contract(source, DISK, root).defects for source in sources):
        return _covering(root, schemas, strangers)
    return sources


def _covering(root: Path, schemas: list[Path], strangers: set[Path]) -> list[Path]:
    """The fewest folders, globs or files that hold these schemas and no stranger."""
    folder = Path(os.path.commonpath([path.parent for path in schemas]))
    for source in _spellings(root, folder, schemas):
        if strangers.isdisjoint(candidate_files(*split_glob(source, DISK), DISK)):
            return [source]
    groups = _grouped(schemas, lambda path: _step(folder, path))
    if len(groups) == 1:
        return schemas
    return [
        source
        for group in groups
        for source in _covering(root, group, strangers | set(schemas).difference(group))
    ]


def _spellings(root: Path, folder: Path, schemas: list[Path]) -> Iterator[Path]:
    if folder != root:
        yield folder
    start = folder if all(path.parent == folder for path in schemas) else folder / "**"
    for ending in (f".schema{schemas[0].suffix}", schemas[0].suffix, ""):
        if all(path.name.endswith(ending) for path in schemas):
            yield start / f"*{ending}"
