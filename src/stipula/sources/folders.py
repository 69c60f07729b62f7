"""Which files a folder or a glob holds."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from stipula.documents.document import Document, Place
from stipula.documents.files import Files, absolute, path_text
from stipula.documents.pointers import Json
from stipula.documents.reading import YAML_SUFFIXES
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS
from stipula.sources.readers import OPENAPI, TOOL_LIST, is_frozen, is_release, recognise
from stipula.sources.recognition import (
    foreign_keys,
    has_properties,
    lists_tools,
    names_a_draft,
)
from stipula.sources.source_files import (
    FolderFiles,
    SourceFiles,
    boundary_around,
    read_source_file,
    refuse_escaping_link,
)

_SUFFIXES = (".json", *YAML_SUFFIXES)
_TOOL_FILES = ("package.json", "package-lock.json", "[jt]sconfig*.json", "*.emitted.json")
_SCHEMA_MARKS = KEYWORDS | set(DEFINITION_KEYWORDS)
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_TELLING = {
    "$ref": str,
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "enum"), list),
    **dict.fromkeys((*DEFINITION_KEYWORDS, "patternProperties"), dict),
}


def _is_pattern(part: str) -> bool:
    return any(mark in part for mark in "*?[")


def is_glob(path: Path, files: Files) -> bool:
    return _is_pattern(str(path)) and not files.is_file(path) and not files.is_dir(path)


def split_glob(path: Path, files: Files) -> tuple[Path, tuple[str, ...]]:
    """The folder that a glob starts in, and its pattern from there. A folder matches everything."""
    if not is_glob(path, files):
        return path, ("**",)
    folder = next(
        parent for parent in path.parents if not _is_pattern(str(parent)) or files.is_dir(parent)
    )
    return folder, path.relative_to(folder).parts


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_matches(parts[start:], pattern[1:]) for start in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def candidate_files(folder: Path, pattern: Sequence[str], files: Files) -> list[Path]:
    return [
        path
        for path in files.walk(folder)
        if path.suffix.lower() in _SUFFIXES
        and not any(fnmatchcase(path.name, name) for name in _TOOL_FILES)
        and _matches(path.relative_to(folder).parts, pattern)
    ]


def read_folder(path: Path, files: Files, boundary: Path | None) -> SourceFiles:
    folder, pattern = split_glob(path, files)
    if boundary is None or not absolute(folder).is_relative_to(absolute(boundary)):
        boundary = boundary_around(folder)
    members: dict[str, Document] = {}
    for file in candidate_files(folder, pattern, files):
        refuse_escaping_link(file, files, boundary)
        if is_member(document := read_source_file(file, files)):
            members[path_text(file.relative_to(folder))] = document
    source = FolderFiles(Document(files.name(path), None), list(members), folder, files, boundary)
    source.opened |= members
    return source


def is_member(document: Document) -> bool:
    """Whether a folder's file is a schema, rather than a release or data that lies beside them."""
    data = document.data
    if isinstance(data, bool) or data == {}:
        return True
    if not isinstance(data, dict) or is_release(document) or is_frozen(document):
        return False
    reader = recognise(document)
    if reader is OPENAPI or (lists_tools(data) and not _is_snapshot(document)):
        raise Place(document).error(
            f"is {reader.noun}, and so a whole contract. A folder holds the schemas of one "
            "contract, not several contracts or versions at once: name this file alone"
        )
    if reader is TOOL_LIST:
        return False
    if names_a_draft(data) or "$id" in data:
        return True
    # An example may well have a `type` or `items`, but then has keys of its own too.
    return has_shape(data) if foreign_keys(data) else not _SCHEMA_MARKS.isdisjoint(data)


def _is_snapshot(document: Document) -> bool:
    """`init` saves a server's tools below `contracts`, where a team may keep its schemas."""
    return document.name.endswith("/tools.json") and "protocolVersion" in document.data


def has_shape(data: dict[str, Json]) -> bool:
    """Whether a keyword has a value that hardly anything but a schema would give it."""
    types = data["type"] if isinstance(data.get("type"), list) else [data.get("type")]
    return (
        any(name in _TYPES for name in types)
        or has_properties(data)
        or any(isinstance(data.get(keyword), kind) for keyword, kind in _TELLING.items())
    )
