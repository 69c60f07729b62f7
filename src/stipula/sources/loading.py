"""From any source to a contract: read it, recognise it, and let its reader link the subjects."""

import os
from dataclasses import replace
from pathlib import Path

from stipula.contract.model import Contract
from stipula.contract.release_format import check_release
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files, absolute, path_text
from stipula.documents.pointers import Json, from_pointer, value_at
from stipula.documents.reading import adopt_value
from stipula.schema.dialects import DEFINITION_KEYWORDS, DRAFT_2020
from stipula.sources.folders import candidate_files, is_glob, read_folder, split_glob
from stipula.sources.json_schema import read_members
from stipula.sources.openapi_versions import embedded_schemas
from stipula.sources.readers import is_frozen, is_release, recognise
from stipula.sources.source_files import (
    FolderFiles,
    FrozenFiles,
    SourceFiles,
    boundary_around,
    part_of,
    read_source_file,
    refuse_escaping_link,
)
from stipula.sources.tool_list import DUPLICATE_NAME
from stipula.stack import stack_safe

Source = Contract | str | os.PathLike[str] | dict[str, Json] | list[Json] | bool


@stack_safe
def load(source: Source) -> Contract:
    """Load a contract from a file, a folder, a glob, or the parsed JSON itself.

    Invalid schemas and dangling references are recorded as the contract's `defects`. Anything
    that leaves no contract to speak of raises `StipulaError`.

    >>> contract = load({"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]})
    >>> side = contract.subjects["ping"].sides["input"]
    >>> side.direction, side.written
    ('input', {'type': 'object'})
    """
    if isinstance(source, Contract):
        return source
    if isinstance(source, str | os.PathLike):
        return unambiguous(read_contract(Path(source)))
    return unambiguous(contract_in(SourceFiles(adopt_value(source, "<source>"))))


@stack_safe
def read_contract(path: Path, files: Files = DISK, boundary: Path | None = None) -> Contract:
    """Like `load`, but a repeated name is only a defect. References stay below `boundary`."""
    path = typespec_entry(path, files) or path
    is_folder = files.is_dir(path) or is_glob(path, files)
    return contract_in((read_folder if is_folder else _read_file)(path, files, boundary))


@stack_safe
def contract_in(source: SourceFiles) -> Contract:
    source = _unpacked(source)
    read = read_members if isinstance(source.entry, list) else recognise(source.document).read
    contract = read(source)
    if not contract.subjects and not contract.views:  # an API may have lost its last operation
        raise contract.place.error("has no subjects: it holds no tool, definition or schema")
    if contract.frozen is not None:  # the reader has taken in what it needs of other files
        return contract
    return replace(contract, frozen=source.freeze(), referenced=_referenced(contract, source))


def _read_file(path: Path, files: Files, boundary: Path | None) -> SourceFiles:
    if boundary and absolute(path).is_relative_to(absolute(boundary)):
        refuse_escaping_link(path, files, boundary)
    name, document = path_text(Path(path.name)), read_source_file(path, files)
    boundary = boundary or boundary_around(path.parent)
    source = FolderFiles(document, name, path.parent, files, boundary)
    source.opened[name] = document
    return source


def _unpacked(source: SourceFiles) -> SourceFiles:
    """A release holds its source, and that may be several files in one value."""
    if is_release(document := source.document):
        check_release(document)
        document = part_of(Place(document, "/contract"), document.data["contract"])
        source = SourceFiles(document)
    return FrozenFiles(document) if is_frozen(document) else source


def _referenced(contract: Contract, source: SourceFiles) -> dict[str, Json]:
    own = {*(source.entry if isinstance(source.entry, list) else [source.entry])}
    return {
        name: _used_part(document, contract)
        for name, document in source.opened.items()
        if name not in own
    }


def _used_part(document: Document, contract: Contract) -> Json:
    """Without its other definitions, since an edit to those is none to this contract."""
    if not isinstance(document.data, dict):
        return document.data
    linked = contract.definition_places.values()
    if embedding := embedded_schemas(document.data):
        inside = f"{embedding.container}/"
        own = [place.pointer for place in linked if place.document is document]
        if own and not contract.views and all(pointer.startswith(inside) for pointer in own):
            names = sorted({from_pointer(pointer[len(inside) - 1 :])[0] for pointer in own})
            schemas = value_at(document.data, embedding.container)
            return {"$defs": {name: schemas[name] for name in names}}
    used = {from_pointer(place.pointer)[:2] for place in linked if place.document is document}
    return {
        key: {name: part for name, part in value.items() if (key, name) in used}
        if key in DEFINITION_KEYWORDS and isinstance(value, dict)
        else value
        for key, value in document.data.items()
        if key != "$schema" or value != DRAFT_2020.uri  # which is meant without it too
    }


def unambiguous(contract: Contract) -> Contract:
    """Refuse a contract in which two subjects have one name."""
    for defect in contract.defects:
        if defect.rule == DUPLICATE_NAME:
            raise defect.error()
    return contract


def typespec_entry(source: Path, files: Files = DISK) -> Path | None:
    """The file to compile, if `source` is a TypeSpec file or a project's folder."""
    if source.suffix.lower() == ".tsp":
        return source
    is_project = files.is_dir(source) and files.is_file(source / "main.tsp")
    return source / "main.tsp" if is_project else None


def source_exists(source: Path, files: Files) -> bool:
    if files.is_file(typespec_entry(source, files) or source):
        return True
    return bool(candidate_files(*split_glob(source, files), files))
