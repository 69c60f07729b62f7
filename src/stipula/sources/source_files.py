"""The files that one source draws on, by their path from the source's folder."""

import os
import posixpath
from pathlib import Path

from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files, absolute, native_path, path_text
from stipula.documents.pointers import Json
from stipula.documents.reading import read_document
from stipula.documents.text import read_text
from stipula.errors import InputError, Location
from stipula.schema.resources import Resources, UnresolvedError
from stipula.sources.openapi_versions import embedded_schemas

ALLOW_VARIABLE = "STIPULA_ALLOW_REFS"
FROZEN_FILES = "stipulaFiles"


class SourceFiles:
    """A source that has been read but not yet understood.

    `document` is its entry file, which `entry` names. For a folder, `entry` lists the members and
    `document` only stands for the whole. Other files are opened as references reach them, and
    `opened` remembers them so that a release can hold them all. This base class has no other
    files, as befits a value that was handed over already parsed.
    """

    def __init__(self, document: Document, entry: str | list[str] | None = None) -> None:
        self.document, self.entry = document, entry
        self.opened: dict[str, Document] = {}
        self._aliases: dict[str, str] = {}

    @property
    def file(self) -> str | None:
        return self.entry if isinstance(self.entry, str) else None

    def open(self, path: str) -> tuple[str, Document] | None:
        """The file's one name, however `path` spells it, and its content."""
        path = posixpath.normpath(path)
        name = self._canonical(path)
        if name not in self.opened:
            if (document := self._read(name)) is None:
                return None
            self.opened[name] = document
        if name != path:
            self._aliases[path] = name
        return name, self.opened[name]

    def resources(self) -> Resources:
        return Resources(self.open, embedded_schemas)

    def freeze(self) -> Json:
        """All that was opened, as one value."""
        if len(self.opened) <= 1 and not isinstance(self.entry, list):
            return self.document.data
        files = {name: self.opened[name].data for name in sorted(self.opened)}
        aliases = {"aliases": dict(sorted(self._aliases.items()))} if self._aliases else {}
        return {"source": self.entry, FROZEN_FILES: files, **aliases}

    def _canonical(self, path: str) -> str:
        return path

    def _read(self, name: str) -> Document | None:
        return None


class FolderFiles(SourceFiles):
    """Reads only below `boundary`, since a pull request may hold any `$ref` or symbolic link."""

    def __init__(
        self, document: Document, entry: str | list[str], folder: Path, files: Files, boundary: Path
    ) -> None:
        super().__init__(document, entry)
        self._folder, self._files, self._boundary = absolute(folder), files, boundary

    def _canonical(self, path: str) -> str:
        return path_text(Path(os.path.relpath(self._folder / native_path(path), self._folder)))

    def _read(self, name: str) -> Document | None:
        path = absolute(self._folder / native_path(name))
        if "\0" in name:
            return None
        _confine(path, self._files, self._boundary)
        return read_source_file(path, self._files) if self._files.is_file(path) else None


class FrozenFiles(SourceFiles):
    """Reads what `freeze` made."""

    def __init__(self, frozen: Document) -> None:
        super().__init__(frozen, frozen.data.get("source"))
        self._root, self._files = Place(frozen), frozen.data[FROZEN_FILES]
        self._known_aliases = frozen.data.get("aliases", {})
        names = self.entry if isinstance(self.entry, list) else [self.entry]
        if not (
            isinstance(self._files, dict)
            and isinstance(self._known_aliases, dict)
            and all(isinstance(name, str) and self.open(name) for name in names)
            and self.opened.keys() == set(names)
        ):
            raise self._root.error("this frozen contract is damaged: it lacks a file that it names")
        if self.file is not None:
            self.document = self.opened[self.file]

    def _canonical(self, path: str) -> str:
        return str(self._known_aliases.get(path, path))

    def _read(self, name: str) -> Document | None:
        if name not in self._files:
            return None
        return part_of(self._root.child(FROZEN_FILES, name), self._files[name])


def part_of(place: Place, data: Json) -> Document:
    """The value at `place` as a document of its own, which still knows its lines."""
    whole = place.document
    return Document(whole.name, data, lambda pointer: whole.line(place.pointer + pointer))


def read_source_file(path: Path, files: Files) -> Document:
    if path.suffix.lower() != ".tsp":
        return read_document(path, files)
    from stipula.sources.typespec.emitted import read_typespec

    return read_typespec(path, files)


def _confine(path: Path, files: Files, boundary: Path) -> None:
    allowed = [Path(part) for part in os.environ.get(ALLOW_VARIABLE, "").split(os.pathsep) if part]
    real = files.real(path)
    if not any(real.is_relative_to(files.real(folder)) for folder in (boundary, *allowed)):
        raise UnresolvedError(
            f"it lies outside {absolute(boundary)}; to allow that, "
            f"name its folder in the environment variable {ALLOW_VARIABLE}"
        )


def refuse_escaping_link(path: Path, files: Files, boundary: Path) -> None:
    try:
        _confine(path, files, boundary)
    except UnresolvedError as error:
        raise InputError(Location(files.name(path)), f"is a link, and {error}") from error


def boundary_around(folder: Path) -> Path:
    """The project or else the repository that `folder` lies in, or else `folder` itself."""
    for parent in (folder := absolute(folder), *folder.parents):
        pyproject = parent / "pyproject.toml"
        if (parent / "stipula.toml").exists() or (parent / ".git").exists():
            return parent
        if DISK.is_file(pyproject) and "[tool.stipula" in read_text(pyproject):
            return parent
    return folder
