"""The files that decide what a TypeSpec entry point compiles to."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stipula.documents.files import Files, absolute
from stipula.documents.reading import YAML_SUFFIXES, read_document
from stipula.documents.text import read_text

# These say which libraries are installed, and a library's types end up in the schemas.
_MANIFESTS = ("package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock")
# TypeSpec and JavaScript spell imports alike. A match inside a comment only adds a file.
_RELATIVE_IMPORT = re.compile(r"""\b(?:import|from|require)\s*\(?\s*["'](\.[^"'\n]*)["']""")


@dataclass(frozen=True, eq=False)
class Sources:
    """An entry point, with the text of every file that it depends on."""

    entry: Path
    files: Files
    texts: dict[Path, str]
    """The keys are absolute paths. Line endings and encodings no longer show."""

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.entry.parent)).as_posix()

    def resolve(self, relative: str) -> Path:
        return absolute(self.entry.parent / relative)


def read_sources(path: Path, files: Files) -> Sources:
    entry = absolute(path)
    texts = _manifests(entry, files)
    pending = [entry, *_configuration(entry, files)]
    while pending:
        source = pending.pop()
        if source not in texts:
            texts[source] = read_text(source, files)
            for name in _imports(source, texts[source], files):
                pending += _imported_files(absolute(source.parent / name), files)
    return Sources(entry, files, texts)


def _folders_above(entry: Path) -> Iterator[Path]:
    """Yield those up to the top of the repository, so that every clone has the same sources."""
    for folder in entry.parents:
        yield folder
        if (folder / ".git").exists():
            return


def _configuration(entry: Path, files: Files) -> list[Path]:
    """Find the nearest `tspconfig.yaml`, if there is one."""
    for folder in _folders_above(entry):
        if files.is_file(folder / "tspconfig.yaml"):
            return [folder / "tspconfig.yaml"]
    return []


def _manifests(entry: Path, files: Files) -> dict[Path, str]:
    texts = {}
    for folder in _folders_above(entry):
        for name in _MANIFESTS:
            if files.is_file(folder / name):
                texts[folder / name] = read_text(folder / name, files)
    return {path: text for path, text in texts.items() if "@typespec/" in text}


def _imports(source: Path, text: str, files: Files) -> list[str]:
    if source.suffix == ".json":
        return []
    if source.suffix not in YAML_SUFFIXES:
        return _RELATIVE_IMPORT.findall(text)
    # A malformed configuration is left for the compiler to explain.
    if not text.strip():
        return []
    settings = read_document(source, files).data
    if not isinstance(settings, dict):
        return []
    names = [settings.get("extends")]
    if isinstance(settings.get("imports"), list):
        names += settings["imports"]
    return [name for name in names if isinstance(name, str)]


def _imported_files(target: Path, files: Files) -> list[Path]:
    if "node_modules" in target.parts:
        return []
    candidates = [target]
    if files.is_dir(target):
        candidates = [target / "main.tsp", target / "package.json"]
    return [path for path in candidates if files.is_file(path)]
