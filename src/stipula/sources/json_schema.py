"""Sources whose subjects are plain values: a single schema, a bundle, a folder of files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Defect, Side, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json, value_at
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS
from stipula.schema.linked import Schema, reference_to
from stipula.schema.linker import LinkFault, link_named, link_root
from stipula.schema.resources import Resources
from stipula.sources.recognition import reject_non_schema
from stipula.sources.source_files import SourceFiles


@dataclass(frozen=True)
class NamedSchema:
    name: str
    place: Place
    written: Json


def is_bundle(data: Json) -> bool:
    is_container = isinstance(data, dict) and KEYWORDS.isdisjoint(data)
    return is_container and any(keyword in data for keyword in DEFINITION_KEYWORDS)


def read_schema(source: SourceFiles) -> Contract:
    reject_non_schema(document := source.document)
    resources = source.resources()
    root = resources.add(Place(document), source.file).place
    schema, faults = link_root(resources, root)
    side = Side(None, document.data, None if faults else schema, root)
    defects = tuple(dict.fromkeys(_defect(fault, "") for fault in faults))
    subjects = {"": Subject("", DEFINITION, root, {}, {side.name: side}, defects)}
    return Contract(subjects, root, definitions=schema.definitions, definition_places=schema.places)


def read_bundle(source: SourceFiles) -> Contract:
    resources = source.resources()
    root = resources.add(Place(source.document), source.file).place
    containers = [root.child(keyword) for keyword in DEFINITION_KEYWORDS]
    entries = [entry for container in containers for entry in named_schemas(container, "")]
    return link_definitions(entries, resources, {}, root if entries else containers[0])


def read_members(source: SourceFiles) -> Contract:
    """Each file of a folder is a subject, and so is each of its definitions."""
    resources = source.resources()
    entries: list[NamedSchema] = []
    clashes: dict[str, Defect] = {}
    for file, document in list(source.opened.items()):
        root, name = Place(document), PurePosixPath(file).with_suffix("").as_posix()
        resource = resources.add(root, file)
        if rival := resources.rival(resource):
            message = f"{rival.place.document.name} has the same $id; a contract holds one version"
            clashes[name] = Defect("duplicate-id", message, root.child("$id"), name, "value")
        written = document.data
        if isinstance(written, dict):
            written = {key: part for key, part in written.items() if key not in DEFINITION_KEYWORDS}
        entries.append(NamedSchema(name, root, written))
        for keyword in DEFINITION_KEYWORDS:
            entries += named_schemas(root.child(keyword), f"{name}#")
    return link_definitions(entries, resources, clashes, Place(source.document))


def named_schemas(container: Place, prefix: str) -> Iterator[NamedSchema]:
    try:
        definitions = value_at(container.document.data, container.pointer)
    except LookupError:
        return
    if not isinstance(definitions, dict):
        raise container.error("must be an object of named schemas")
    for name, written in definitions.items():
        yield NamedSchema(prefix + name, container.child(name), written)


def link_definitions(
    entries: list[NamedSchema], resources: Resources, clashes: Mapping[str, Defect], place: Place
) -> Contract:
    places: dict[str, Place] = {}
    for entry in entries:
        if (first := places.setdefault(entry.name, entry.place)) != entry.place:
            raise entry.place.error(f"duplicate name {entry.name!r}; first at {first.location()}")
    linkage = link_named(resources, places)
    defects: dict[str, list[Defect]] = {name: [] for name in places}
    for name, clash in clashes.items():
        defects[name].append(clash)
    reported: set[Place] = set()
    for fault in linkage.faults if places else ():
        if fault.place not in reported:
            reported.add(fault.place)
            owner = _owner(fault, places, linkage.unsound)
            defects[owner].append(_defect(fault, owner))
    subjects: dict[str, Subject] = {}
    for entry in entries:
        name = entry.name
        root = {"$ref": reference_to(name)}
        schema = Schema(root, linkage.definitions, entry.place, linkage.places)
        side = Side(None, entry.written, None if name in linkage.unsound else schema, entry.place)
        sides = {side.name: side}
        subjects[name] = Subject(name, DEFINITION, entry.place, {}, sides, tuple(defects[name]))
    return Contract(
        subjects, place, definitions=linkage.definitions, definition_places=linkage.places
    )


def _owner(fault: LinkFault, subjects: Mapping[str, Place], unsound: frozenset[str]) -> str:
    """The subject that holds the fault or, for one in another file, a subject that it spoils."""
    if fault.definition in subjects:
        return fault.definition
    return next((name for name in subjects if name in unsound), next(iter(subjects)))


def _defect(fault: LinkFault, subject: str) -> Defect:
    return Defect(fault.rule, fault.message, fault.place, subject, "value")
