"""Which files a folder or a glob holds."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from stipula.contract.recognition import recognise
from stipula.documents import YAML_SUFFIXES, Document, Files, Place
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS

_SUFFIXES = (".json", *YAML_SUFFIXES)
_TOOL_FILES = ("package.json", "package-lock.json", "tsconfig.json", "*.emitted.json")
_SCHEMA_MARKS = KEYWORDS | {"$id", *DEFINITION_KEYWORDS}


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


def is_member(document: Document) -> bool:
    """Whether a folder's file is a schema, rather than a release or data that lies beside them."""
    data = document.data
    if isinstance(data, bool) or data == {}:
        return True
    if not isinstance(data, dict):
        return False
    form = recognise(document)
    if form in ("tools", "openapi"):
        what = "a tool list" if form == "tools" else "an OpenAPI document"
        raise Place(document).error(
            f"is {what}, and so a whole contract. A folder holds the schemas of one contract, "
            "not several contracts or versions at once: name this file alone"
        )
    names_a_draft = "json-schema.org/" in str(data.get("$schema"))
    return form in ("schema", "bundle") and (names_a_draft or not _SCHEMA_MARKS.isdisjoint(data))
