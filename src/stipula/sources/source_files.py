"""The files that one source draws on, by their path from the source's folder."""

import os
import posixpath
from contextlib import suppress
from pathlib import Path

from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files, absolute, native_path, path_text
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.reading import read_document
from stipula.errors import InputError
from stipula.schema.resources import OpenedFile, OutsideError, Resources, is_web_address
from stipula.sources.boundaries import confine
from stipula.sources.openapi_versions import embedded_schemas
from stipula.sources.pins import Pins

FROZEN_FILES = "stipulaFiles"
"""The key under which a release holds the files of a source that has several."""

CARRIED_FILES = "x-stipula-files"
"""The key under which a service's snapshot holds the files that its document refers to."""

THE_DOCUMENT_ITSELF = "#"
"""Stands, among the carried files, for a file that is the document which carries them."""

_UNNAMED_ENTRY = "source.json"


class SourceFiles:
    """A source that has been read but not yet understood.

    `document` is its entry file, which `entry` names. For a folder, `entry` lists the members and
    `document` only stands for the whole. Other files are opened as references reach them, and
    `opened` remembers them so that a release can hold them all. This base class has no folder,
    as befits a value that was handed over already parsed.
    """

    def __init__(self, document: Document, entry: str | list[str] | None = None) -> None:
        self.document = document
        self.entry = entry
        self.pins = Pins({}, DISK)
        self.opened: dict[str, Document] = {}
        self.carried: dict[str, Document] = {}
        """The files that were opened from within `document`, which therefore holds them already."""
        self._aliases: dict[str, str] = {}
        self._plain_definitions: set[bytes] = set()

    @property
    def file(self) -> str | None:
        """The name from which the entry file's references start, if they can lead to files."""
        if self._carried_files():
            return ""  # they are relative to the service, whatever the snapshot is called
        if isinstance(self.entry, str):
            return self.entry
        return None

    @property
    def own_files(self) -> list[str]:
        """The names of the files that hold subjects."""
        if isinstance(self.entry, list):
            return self.entry
        return [self.entry or _UNNAMED_ENTRY]

    def replace_document(self, document: Document) -> None:
        """Let an edited entry file stand for the one that was read."""
        self.document = document
        if isinstance(self.entry, str):
            self.opened[self.entry] = document

    def open(self, path: str) -> OpenedFile | None:
        """Open a path from the source's folder, or the local copy of a URL."""
        if path in self._carried_files():
            return self._open_carried(path)
        name = path
        if not is_web_address(path):
            path = posixpath.normpath(path)
            name = self._canonical(path)
        if name not in self.opened:
            document = self._read(name) or self._read_pinned(name)
            if document is None:
                return None
            self.opened[name] = document
        if name != path:
            self._aliases[path] = name
        return OpenedFile(name, self.opened[name])

    def read_bytes(self, path: str) -> bytes | None:
        """Read a file that a release need not hold, such as an example. None if it cannot be."""
        return None

    def resources(self) -> Resources:
        return Resources(self.open, embedded_schemas, self._plain_definitions)

    def freeze(self) -> JsonValue:
        """Make one value of all that was opened."""
        files = {name: document.data for name, document in self.opened.items()}
        entry = self.entry or _UNNAMED_ENTRY
        if isinstance(entry, str):
            files[entry] = self.document.data
            if len(files) == 1:
                only: JsonValue = files[entry]
                return only
        frozen: JsonObject = {"source": entry, FROZEN_FILES: dict(sorted(files.items()))}
        if self._aliases:
            frozen["aliases"] = dict(sorted(self._aliases.items()))
        return frozen

    def _carried_files(self) -> JsonObject:
        if isinstance(self.document.data, dict):
            files = self.document.data.get(CARRIED_FILES)
            if isinstance(files, dict):
                return files
        return {}

    def _open_carried(self, path: str) -> OpenedFile:
        place = Place(self.document).child(CARRIED_FILES, path)
        if place.value == THE_DOCUMENT_ITSELF:
            return OpenedFile("", self.document)
        if path not in self.carried:
            self.carried[path] = part_of(place)
        return OpenedFile(path, self.carried[path])

    def _read_pinned(self, name: str) -> Document | None:
        copy = self.pins.find_copy(name)
        if copy is None:
            return None
        return read_source_file(copy, self.pins.files)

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
        self._folder = absolute(folder)
        self._files = files
        self._boundary = boundary

    def read_bytes(self, path: str) -> bytes | None:
        with suppress(OutsideError, InputError):
            file = self._find_file(path)
            if file:
                return self._files.read_bytes(file)
        return None

    def _canonical(self, path: str) -> str:
        return path_text(Path(os.path.relpath(self._folder / native_path(path), self._folder)))

    def _read(self, name: str) -> Document | None:
        file = self._find_file(name)
        if file is None:
            return None
        return read_source_file(file, self._files)

    def _find_file(self, name: str) -> Path | None:
        if "\0" in name or is_web_address(name):
            return None
        path = absolute(self._folder / native_path(name))
        confine(path, self._files, self._boundary)
        if not self._files.is_file(path):
            return None
        return path


class FrozenFiles(SourceFiles):
    """Reads what `freeze` made."""

    def __init__(self, frozen: Document) -> None:
        super().__init__(frozen, frozen.data.get("source"))
        self._root = Place(frozen)
        self._files = frozen.data[FROZEN_FILES]
        self._known_aliases = frozen.data.get("aliases", {})
        if not self._open_own_files():
            raise self._root.error("this frozen contract is damaged: it lacks a file that it names")
        if isinstance(self.entry, str):
            self.document = self.opened[self.entry]

    def _open_own_files(self) -> bool:
        if not isinstance(self._files, dict) or not isinstance(self._known_aliases, dict):
            return False
        for name in self.own_files:
            if not isinstance(name, str) or not self.open(name):
                return False
        return self.entry is not None and self.opened.keys() == set(self.own_files)

    def _canonical(self, path: str) -> str:
        return str(self._known_aliases.get(path, path))

    def _read(self, name: str) -> Document | None:
        if name not in self._files:
            return None
        return part_of(self._root.child(FROZEN_FILES, name))


def part_of(place: Place) -> Document:
    """Make the value at `place` a document of its own, which still knows its lines."""
    whole = place.document
    return Document(whole.name, place.value, lambda pointer: whole.line(place.pointer + pointer))


def read_source_file(path: Path, files: Files) -> Document:
    if path.suffix.lower() != ".tsp":
        return read_document(path, files)
    from stipula.sources.typespec.emitted import read_typespec

    return read_typespec(path, files)
