"""Sources whose subjects are plain values: a single schema, a bundle, a folder of files."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Defect, Side, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json, value_at
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS
from stipula.schema.linked import Schema, reference_to
from stipula.schema.linker import Linker, LinkFault, link_root
from stipula.schema.resources import Resources
from stipula.sources.recognition import reject_non_schema
from stipula.sources.source_files import SourceFiles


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
    places: dict[str, Place] = {}
    for keyword in DEFINITION_KEYWORDS:
        add_definitions(places, root.child(keyword))
    return link_definitions(places, resources, root if places else root.child("$defs"))


def read_members(source: SourceFiles) -> Contract:
    """Each file of a folder is a subject, and so is each of its definitions."""
    resources = source.resources()
    places: dict[str, Place] = {}
    clashes: list[LinkFault] = []
    for file, document in list(source.opened.items()):
        root, name = Place(document), PurePosixPath(file).with_suffix("").as_posix()
        if rival := resources.rival(resources.add(root, file)):
            message = f"{rival.place.document.name} has the same $id; a contract holds one version"
            clashes.append(LinkFault("duplicate-id", message, root.child("$id"), name))
        _add(places, name, root)
        for keyword in DEFINITION_KEYWORDS:
            add_definitions(places, root.child(keyword), f"{name}#")
    return link_definitions(places, resources, Place(source.document), clashes)


def add_definitions(places: dict[str, Place], container: Place, prefix: str = "") -> None:
    with suppress(LookupError):
        if not isinstance(names := value_at(container.document.data, container.pointer), dict):
            raise container.error("must be an object of named schemas")
        for name in names:
            _add(places, prefix + name, container.child(name))


def _add(places: dict[str, Place], name: str, place: Place) -> None:
    if (first := places.setdefault(name, place)) != place:
        raise place.error(f"duplicate name {name!r}; first at {first.location()}")


def link_definitions(
    places: dict[str, Place], resources: Resources, whole: Place, clashes: Iterable[LinkFault] = ()
) -> Contract:
    linker = Linker(resources)
    for name, place in places.items():
        linker.declare(place, name)
    for place in resources.definitions:
        linker.declare(place)
    linker.finish()
    # A fault in what is no subject goes to a subject that it spoils.
    spoiled = min(places, key=lambda name: name not in linker.unsound, default="")
    defects: dict[str, list[Defect]] = defaultdict(list)
    faults = {fault.place: fault for fault in reversed([*clashes, *linker.faults])}
    for fault in reversed(faults.values()):
        owner = fault.definition if fault.definition in places else spoiled
        defects[owner].append(_defect(fault, owner))
    subjects: dict[str, Subject] = {}
    for name, place in places.items():
        written = value_at(place.document.data, place.pointer)
        if not place.pointer and isinstance(written, dict):  # its definitions are subjects too
            written = {key: part for key, part in written.items() if key not in DEFINITION_KEYWORDS}
        schema = Schema({"$ref": reference_to(name)}, linker.definitions, place, linker.places)
        sides = {"value": Side(None, written, None if name in linker.unsound else schema, place)}
        subjects[name] = Subject(name, DEFINITION, place, {}, sides, tuple(defects[name]))
    return Contract(
        subjects, whole, definitions=linker.definitions, definition_places=linker.places
    )


def _defect(fault: LinkFault, subject: str) -> Defect:
    return Defect(fault.rule, fault.message, fault.place, subject, "value")
