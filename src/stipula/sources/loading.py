"""From any source to a contract: read it, recognise it, and let its reader link the subjects."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from stipula.contract.model import Contract
from stipula.contract.protocols import HTTP
from stipula.contract.release_format import check_release
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files, path_text
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.documents.reading import adopt_value, read_document
from stipula.sources.boundaries import boundary_around, refuse_escaping_link
from stipula.sources.folders import candidate_files, is_glob, read_folder, split_glob
from stipula.sources.json_schema import read_members
from stipula.sources.pins import Pins
from stipula.sources.readers import is_frozen, is_release, recognise
from stipula.sources.referenced import referenced_files
from stipula.sources.source_files import (
    FolderFiles,
    FrozenFiles,
    SourceFiles,
    part_of,
    read_source_file,
)
from stipula.sources.tool_list import DUPLICATE_NAME
from stipula.stack import stack_safe

PathName = str | os.PathLike[str]
Source = Contract | PathName | JsonObject | JsonArray | bool
OverlaySource = PathName | JsonObject


@dataclass(frozen=True)
class Amendments:
    """What a user adds to a source without editing it."""

    overlays: Sequence[OverlaySource] = ()
    pins: Mapping[str, Path] = field(default_factory=dict)
    """The local copy of each URL that the source refers to. See `Pins`."""


_NO_AMENDMENTS = Amendments()


@stack_safe
def load(
    source: Source,
    *,
    overlays: OverlaySource | Iterable[OverlaySource] = (),
    pins: Mapping[str, PathName] | None = None,
) -> Contract:
    """Load a contract from a file, a folder, a glob, or the parsed JSON itself.

    `overlays` are OpenAPI Overlays, each a path or parsed JSON, which are applied in their order.
    `pins` gives the path of a local copy for each URL that the source refers to.

    Invalid schemas and dangling references are recorded as the contract's `defects`. Anything
    that leaves no contract to speak of raises `StipulaError`.

    >>> contract = load({"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]})
    >>> side = contract.subjects["ping"].sides["input"]
    >>> side.direction, side.written
    ('input', {'type': 'object'})
    """
    if isinstance(overlays, str | os.PathLike | dict):
        overlays = [overlays]
    copies = {url: Path(path) for url, path in (pins or {}).items()}
    amendments = Amendments(list(overlays), copies)
    if isinstance(source, str | os.PathLike):
        return unambiguous(read_contract(Path(source), amendments=amendments))
    if not isinstance(source, Contract):
        document = adopt_value(source, "<source>")
    elif amendments.overlays or amendments.pins:
        document = adopt_value(source.frozen, source.place.document.name)
    else:
        return source
    return unambiguous(contract_in(SourceFiles(document), amendments))


@stack_safe
def read_contract(
    path: Path,
    files: Files = DISK,
    boundary: Path | None = None,
    amendments: Amendments = _NO_AMENDMENTS,
) -> Contract:
    """Do as `load` does, but take a repeated name as a defect. References stay below `boundary`."""
    path = typespec_entry(path, files) or path
    if files.is_dir(path) or is_glob(path, files):
        source = read_folder(path, files, boundary)
    else:
        source = _read_file(path, files, boundary)
    return contract_in(source, amendments, files, boundary)


@stack_safe
def contract_in(
    source: SourceFiles,
    amendments: Amendments = _NO_AMENDMENTS,
    files: Files = DISK,
    boundary: Path | None = None,
) -> Contract:
    """Link a source that has been read. The amendments' own files are read from `files`."""
    source = _unpack(source)
    source.pins = Pins(amendments.pins, files, boundary)
    if amendments.overlays:
        overlays = [_read_overlay(overlay, files, boundary) for overlay in amendments.overlays]
        _apply_overlays(source, overlays)
    if isinstance(source.entry, list):
        contract = read_members(source)
    else:
        contract = recognise(source.document).read(source)
    # An API may have lost its last operation.
    if not contract.subjects and contract.protocol is not HTTP:
        raise contract.place.error("has no subjects: it holds no tool, definition or schema")
    if contract.frozen is not None:  # the reader has taken in what it needs of other files
        return contract
    return replace(contract, frozen=source.freeze(), referenced=referenced_files(contract, source))


def unambiguous(contract: Contract) -> Contract:
    """Refuse a contract in which two subjects have one name."""
    for defect in contract.defects:
        if defect.rule == DUPLICATE_NAME:
            raise defect.error()
    return contract


def typespec_entry(source: Path, files: Files = DISK) -> Path | None:
    """Find the file to compile, if `source` is a TypeSpec file or a project's folder."""
    if source.suffix.lower() == ".tsp":
        return source
    if files.is_dir(source) and files.is_file(source / "main.tsp"):
        return source / "main.tsp"
    return None


def source_exists(source: Path, files: Files) -> bool:
    if files.is_file(typespec_entry(source, files) or source):
        return True
    folder, pattern = split_glob(source, files)
    return bool(candidate_files(folder, pattern, files))


def _read_file(path: Path, files: Files, boundary: Path | None) -> SourceFiles:
    refuse_escaping_link(path, files, boundary)
    name = path_text(Path(path.name))
    document = read_source_file(path, files)
    boundary = boundary or boundary_around(path.parent)
    source = FolderFiles(document, name, path.parent, files, boundary)
    source.opened[name] = document
    return source


def _unpack(source: SourceFiles) -> SourceFiles:
    """Take the source out of a release, and its files out of the one value that holds them."""
    if is_release(source.document):
        check_release(source.document)
        source = SourceFiles(part_of(Place(source.document, "/contract")))
    if is_frozen(source.document):
        return FrozenFiles(source.document)
    return source


def _read_overlay(overlay: OverlaySource, files: Files, boundary: Path | None) -> Document:
    if isinstance(overlay, dict):
        return adopt_value(overlay, "<overlay>")
    refuse_escaping_link(Path(overlay), files, boundary)
    return read_document(Path(overlay), files)


def _apply_overlays(source: SourceFiles, overlays: list[Document]) -> None:
    from stipula.sources.overlays import apply_overlays  # most sources need no JSONPath

    if isinstance(source.entry, list):
        raise Place(source.document).error("is several files, and an overlay edits one document")
    source.replace_document(apply_overlays(source.document, overlays))
