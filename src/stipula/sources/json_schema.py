"""Sources whose subjects are plain values: a single schema, a bundle, a folder of files."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from stipula.contract.kinds import DEFINITION
from stipula.contract.model import Contract, Defect, Side, Subject
from stipula.documents.document import Place
from stipula.documents.json_types import JsonValue
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS
from stipula.schema.linked import Schema, reference_to
from stipula.schema.linker import Linker, link_root
from stipula.schema.resources import Resources
from stipula.schema.translation import LinkFault
from stipula.schema.unread import UnreadIndex
from stipula.sources.recognition import reject_non_schema
from stipula.sources.source_files import SourceFiles

_Side = TypeVar("_Side", bound=Side)


def is_bundle(data: JsonValue) -> bool:
    if not isinstance(data, dict) or not KEYWORDS.isdisjoint(data):
        return False
    return any(keyword in data for keyword in DEFINITION_KEYWORDS)


def read_schema(source: SourceFiles) -> Contract:
    reject_non_schema(source.document)
    resources = source.resources()
    root = resources.add(Place(source.document), source.file).place
    schema, faults = link_root(resources, root)
    side = Side(None, source.document.data, schema, root)
    if faults:
        side = spoil(side, UnreadIndex(schema.definitions))
    defects = tuple(dict.fromkeys(defect_of(fault, "", side.name) for fault in faults))
    subjects = {"": Subject("", DEFINITION, root, {}, {side.name: side}, defects)}
    return Contract(subjects, root, definitions=schema.definitions, definition_places=schema.places)


def read_bundle(source: SourceFiles) -> Contract:
    resources = source.resources()
    root = resources.add(Place(source.document), source.file).place
    places: dict[str, Place] = {}
    for keyword in DEFINITION_KEYWORDS:
        add_definitions(places, root.child(keyword))
    if not places:
        root = root.child("$defs")  # where the error about an empty contract will point
    return _link_subjects(places, resources, root)


def read_members(source: SourceFiles) -> Contract:
    """Read a folder. Each of its files is a subject, and so is each of their definitions."""
    resources = source.resources()
    places: dict[str, Place] = {}
    clashes: list[LinkFault] = []
    for file, document in list(source.opened.items()):
        root = Place(document)
        name = PurePosixPath(file).with_suffix("").as_posix()
        rival = resources.rival(resources.add(root, file))
        if rival:
            message = f"{rival.place.document.name} has the same $id; a contract holds one version"
            clashes.append(LinkFault("duplicate-id", message, root.child("$id"), name))
        _add_place(places, name, root)
        for keyword in DEFINITION_KEYWORDS:
            add_definitions(places, root.child(keyword), f"{name}#")
    return _link_subjects(places, resources, Place(source.document), clashes)


def add_definitions(places: dict[str, Place], container: Place, prefix: str = "") -> None:
    """Add the place of each schema that `container` holds by name, if it exists."""
    try:
        names = container.value
    except LookupError:
        return
    if not isinstance(names, dict):
        raise container.error("must be an object of named schemas")
    for name in names:
        _add_place(places, prefix + name, container.child(name))


def defect_of(fault: LinkFault, subject: str = "", side: str | None = None) -> Defect:
    return Defect(fault.rule, fault.message, fault.place, subject, side, fault.outside_reference)


def spoil(side: _Side, index: UnreadIndex, defect: Defect | None = None) -> _Side:
    """Make the defective side of which `side` is the readable rest."""
    assert side.schema
    unread = index.count(side.schema.root)
    return replace(side, schema=None, defect=defect, readable=side, unread=unread)


def _add_place(places: dict[str, Place], name: str, place: Place) -> None:
    first = places.setdefault(name, place)
    if first != place:
        raise place.error(f"duplicate name {name!r}; first at {first.location()}")


def _link_subjects(
    places: dict[str, Place], resources: Resources, whole: Place, clashes: Iterable[LinkFault] = ()
) -> Contract:
    """Link the schemas at these places, and make each of them a subject of one contract."""
    linker = Linker(resources)
    for name, place in places.items():
        linker.declare(place, name)
    for place in resources.definitions:
        linker.declare(place)
    linker.finish()
    defects = _assign_defects([*clashes, *linker.faults], places, linker.unsound)
    unread = UnreadIndex(linker.definitions)
    subjects: dict[str, Subject] = {}
    for name, place in places.items():
        written = place.value
        if not place.pointer and isinstance(written, dict):  # its definitions are subjects too
            written = {key: part for key, part in written.items() if key not in DEFINITION_KEYWORDS}
        schema = Schema({"$ref": reference_to(name)}, linker.definitions, place, linker.places)
        side = Side(None, written, schema, place)
        if name in linker.unsound:
            side = spoil(side, unread)
        subjects[name] = Subject(name, DEFINITION, place, {}, {"value": side}, tuple(defects[name]))
    return Contract(
        subjects, whole, definitions=linker.definitions, definition_places=linker.places
    )


def _assign_defects(
    faults: list[LinkFault], subjects: dict[str, Place], unsound: Container[str]
) -> dict[str, list[Defect]]:
    """Give the first fault at each place to its subject, or else to a subject that is spoiled."""
    spoiled = [name for name in subjects if name in unsound]
    fallback = next(iter(spoiled or subjects), "")
    defects: dict[str, list[Defect]] = defaultdict(list)
    reported: set[Place] = set()
    for fault in faults:
        if fault.place in reported:
            continue
        reported.add(fault.place)
        owner = fault.definition
        if owner not in subjects:
            owner = fallback
        defects[owner].append(defect_of(fault, owner, "value"))
    return defects
