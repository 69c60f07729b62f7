"""From any source to a contract."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from stipula.contract.model import Contract
from stipula.contract.release_format import check_release
from stipula.documents.collector import collector_paused
from stipula.documents.document import Document, Place
from stipula.documents.files import DISK, Files, absolute, path_text
from stipula.documents.pointers import Json, from_pointer
from stipula.documents.reading import adopt_value
from stipula.schema.dialects import DEFINITION_KEYWORDS
from stipula.sources.folders import candidate_files, is_glob, is_member, split_glob
from stipula.sources.library import (
    FROZEN_FILES,
    FolderLibrary,
    FrozenLibrary,
    Library,
    boundary_around,
    part_of,
    read_source_file,
    refuse_escaping_link,
)
from stipula.sources.operations import operations_of
from stipula.sources.recognition import recognise, refuse_near_miss
from stipula.sources.tool_list import DUPLICATE_NAME, load_tool_list
from stipula.sources.values import load_bundle, load_folder, load_schema

Source = Contract | str | os.PathLike[str] | dict[str, Json] | list[Json] | bool


@collector_paused()
def load(source: Source) -> Contract:
    """Load a contract from a file, a folder, a glob, or the parsed JSON itself.

    Invalid schemas and dangling references are recorded as the contract's `defects`. Anything
    that leaves no contract to speak of raises `StipulaError`.
    """
    if isinstance(source, Contract):
        return source
    if isinstance(source, str | os.PathLike):
        return unambiguous(read_contract(Path(source)))
    return unambiguous(from_document(adopt_value(source, "<source>")))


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


@collector_paused()
def read_contract(path: Path, files: Files = DISK, boundary: Path | None = None) -> Contract:
    """Like `load`, but a repeated name is only a defect. References stay below `boundary`."""
    path = typespec_entry(path, files) or path
    if files.is_dir(path) or is_glob(path, files):
        return _with_subjects(_read_folder(path, files, boundary))
    if boundary and absolute(path).is_relative_to(absolute(boundary)):
        refuse_escaping_link(path, files, boundary)
    library = FolderLibrary(path.parent, files, boundary or boundary_around(path.parent))
    name = path_text(Path(path.name))
    library.opened[name] = document = read_source_file(path, files)
    return from_document(document, name, library)


def from_document(
    document: Document, file: str | None = None, library: Library | None = None
) -> Contract:
    form = recognise(document)
    if form == "release":
        check_release(document)
        return from_document(part_of(Place(document, "/contract"), document.data["contract"]))
    if form == "frozen":
        return _thaw(document)
    if form == "tools":
        return _with_subjects(load_tool_list(document, file, library))
    if form == "schema":
        refuse_near_miss(document)
    contract = (load_schema if form == "schema" else load_bundle)(document, file, library)
    if form == "openapi":
        contract = replace(contract, metadata=operations_of(document, file, library))
    if library is None or file is None or len(library.opened) == 1:
        return _with_subjects(replace(contract, frozen=document.data))
    return _with_subjects(_with_files(contract, library, file))


def _read_folder(source: Path, files: Files, boundary: Path | None) -> Contract:
    folder, pattern = split_glob(source, files)
    if boundary is None or not absolute(folder).is_relative_to(absolute(boundary)):
        boundary = boundary_around(folder)
    library = FolderLibrary(folder, files, boundary)
    members: dict[str, Document] = {}
    for path in candidate_files(folder, pattern, files):
        refuse_escaping_link(path, files, boundary)
        if is_member(document := read_source_file(path, files)):
            members[path_text(path.relative_to(folder))] = document
    library.opened |= members
    contract = load_folder(members, library, Place(Document(files.name(source), None)))
    return _with_files(contract, library, list(members))


def _thaw(document: Document) -> Contract:
    root, frozen = Place(document), document.data
    source = frozen.get("source")
    names = source if isinstance(source, list) else [source]
    if not (
        isinstance(frozen[FROZEN_FILES], dict)
        and isinstance(frozen.get("aliases", {}), dict)
        and all(isinstance(name, str) and name in frozen[FROZEN_FILES] for name in names)
    ):
        raise root.error("this frozen contract is damaged: it lacks a file that it names")
    library = FrozenLibrary(root, frozen)
    members = dict(filter(None, map(library.open, names)))
    if isinstance(source, str) and source in members:
        return from_document(members[source], source, library)
    return _with_subjects(_with_files(load_folder(members, library, root), library, names))


def _with_files(contract: Contract, library: Library, source: str | list[str]) -> Contract:
    own = {source} if isinstance(source, str) else set(source)
    own |= set(contract.metadata.get("operationFiles", ()))
    others = {name: document for name, document in library.opened.items() if name not in own}
    schemas = [schema for each in contract.subjects.values() for schema in each.schemas.values()]
    linked = schemas[0].places.values() if schemas else ()  # all subjects share them
    referenced = {name: _used_part(document, linked) for name, document in others.items()}
    return replace(contract, referenced=referenced, frozen=library.freeze(source))


def _used_part(document: Document, linked: Iterable[Place]) -> Json:
    """Without its other definitions, since an edit to those is none to this contract."""
    if not isinstance(document.data, dict):
        return document.data
    used = {from_pointer(place.pointer)[:2] for place in linked if place.document is document}
    return {
        key: {name: part for name, part in value.items() if (key, name) in used}
        if key in DEFINITION_KEYWORDS and isinstance(value, dict)
        else value
        for key, value in document.data.items()
    }


def _with_subjects(contract: Contract) -> Contract:
    if not contract.subjects:
        raise contract.place.error("has no subjects: it holds no tool, definition or schema")
    return contract
