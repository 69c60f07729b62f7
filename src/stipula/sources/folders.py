"""Which files a folder or a glob holds."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from stipula.documents.document import Document, Place
from stipula.documents.files import Files, absolute, path_text
from stipula.documents.json_types import JsonObject
from stipula.documents.reading import YAML_SUFFIXES
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS
from stipula.sources.boundaries import boundary_around, refuse_escaping_link
from stipula.sources.readers import OPENAPI, TOOL_LIST, is_frozen, is_release, recognise
from stipula.sources.recognition import foreign_keys, has_properties, lists_tools, names_a_draft
from stipula.sources.source_files import FolderFiles, SourceFiles, read_source_file

_SUFFIXES = (".json", *YAML_SUFFIXES)
_TOOL_FILES = ("package.json", "package-lock.json", "[jt]sconfig*.json", "*.emitted.json")
_SCHEMA_MARKS = KEYWORDS | set(DEFINITION_KEYWORDS)
_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
# A key that has a value of this type is hardly found in anything but a schema.
_TELLING = {
    "$ref": str,
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "enum"), list),
    **dict.fromkeys((*DEFINITION_KEYWORDS, "patternProperties"), dict),
}


def is_glob(path: Path, files: Files) -> bool:
    return _is_pattern(path) and not files.is_file(path) and not files.is_dir(path)


def split_glob(path: Path, files: Files) -> tuple[Path, tuple[str, ...]]:
    """Split a glob into the folder that it starts in, and its pattern from there.

    A plain folder gets the pattern that matches everything.
    """
    if not is_glob(path, files):
        return path, ("**",)
    folder = path.parent
    while _is_pattern(folder) and not files.is_dir(folder):
        folder = folder.parent
    return folder, path.relative_to(folder).parts


def candidate_files(folder: Path, pattern: Sequence[str], files: Files) -> list[Path]:
    """List the files that match and, by their names, may be schemas."""
    found = []
    for path in files.walk(folder):
        if path.suffix.lower() not in _SUFFIXES:
            continue
        if any(fnmatchcase(path.name, name) for name in _TOOL_FILES):
            continue
        if _matches(path.relative_to(folder).parts, pattern):
            found.append(path)
    return found


def read_folder(path: Path, files: Files, boundary: Path | None) -> SourceFiles:
    folder, pattern = split_glob(path, files)
    if boundary is None or not absolute(folder).is_relative_to(absolute(boundary)):
        boundary = boundary_around(folder)
    members: dict[str, Document] = {}
    for file in candidate_files(folder, pattern, files):
        refuse_escaping_link(file, files, boundary)
        document = read_source_file(file, files)
        if is_member(document):
            members[path_text(file.relative_to(folder))] = document
    source = FolderFiles(Document(files.name(path), None), list(members), folder, files, boundary)
    source.opened |= members
    return source


def is_member(document: Document) -> bool:
    """Tell whether a folder's file is a schema, rather than a release or data beside them."""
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
    if foreign_keys(data):
        return has_shape(data)
    return not _SCHEMA_MARKS.isdisjoint(data)


def has_shape(data: JsonObject) -> bool:
    """Tell whether a keyword has a value that hardly anything but a schema would give it."""
    types = data.get("type")
    if not isinstance(types, list):
        types = [types]
    if any(name in _TYPES for name in types) or has_properties(data):
        return True
    return any(isinstance(data.get(keyword), kind) for keyword, kind in _TELLING.items())


def _is_snapshot(document: Document) -> bool:
    """Recognise the tools that `init` saves below `contracts`, where a team may keep schemas."""
    return document.name.endswith("/tools.json") and "protocolVersion" in document.data


def _is_pattern(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?[")


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_matches(parts[start:], pattern[1:]) for start in range(len(parts) + 1))
    if not parts or not fnmatchcase(parts[0], pattern[0]):
        return False
    return _matches(parts[1:], pattern[1:])
