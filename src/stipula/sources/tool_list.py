"""What an MCP server lists: tools, prompts, resources and templates."""

from dataclasses import replace

from stipula.contract.kinds import LISTINGS, TOOL
from stipula.contract.model import Contract, Defect, Direction, Side, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import Schema, definition_name
from stipula.schema.linker import Translations, link_root
from stipula.sources.source_files import SourceFiles

DUPLICATE_NAME = "duplicate-name"

_DIRECTIONS: tuple[Direction, ...] = ("input", "output")
_SERVER_FIELDS = ("instructions", "capabilities")


def is_tool_list(data: Json) -> bool:
    if not isinstance(data, dict):
        return isinstance(data, list)
    if isinstance(data.get("tools"), list):
        return True
    return KEYWORDS.isdisjoint(data) and (_has_lists(data) or _has_lists(data.get("result")))


def _has_lists(value: Json) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in LISTINGS)


def read_tool_list(source: SourceFiles) -> Contract:
    listing, place = source.document.data, Place(source.document)
    if isinstance(listing, dict) and listing.keys().isdisjoint(LISTINGS):
        listing, place = listing["result"], place.child("result")
    places = {key: place.child(key) for key in LISTINGS}
    if isinstance(listing, list):
        if listing and not any(isinstance(tool, dict) and "name" in tool for tool in listing):
            raise place.error("holds an array, but not of tools: no item has a name")
        listing, places = {"tools": listing}, {"tools": place}
    subjects: dict[str, Subject] = {}
    frozen = dict(listing)
    known: Translations = {}
    for key in LISTINGS:
        if listing.get(key) is None:
            continue
        if not isinstance(listing[key], list):
            raise places[key].error(f"{key} must be an array")
        frozen[key] = []
        for index, entry in enumerate(listing[key]):
            subject = _subject(key, index, entry, places[key].child(index))
            if subject.kind is TOOL and isinstance(entry, dict):
                subject = _with_sides(subject, entry, source, known)
                entry = entry | subject.entry
            frozen[key].append(entry)
            _add(subjects, subject)
    metadata = {key: listing[key] for key in _SERVER_FIELDS if listing.get(key) is not None}
    return Contract(subjects, places["tools"], metadata, frozen=frozen, tolerates_defects=True)


def _subject(key: str, index: int, entry: Json, place: Place) -> Subject:
    kind, _, _, identity = LISTINGS[key]
    fields = entry if isinstance(entry, dict) else {}
    metadata = {name: x for name, x in fields.items() if name not in TOOL.schema_fields.values()}
    name = fields.get(identity)
    if not isinstance(name, str):
        name = f"{key}[{index}]"
        defect = Defect("missing-name", f"this {kind.name} has no {identity}", place, name)
        return Subject(name, kind, place, metadata, defects=(defect,))
    hints = fields.get("annotations")
    is_read_only = kind is not TOOL or (
        isinstance(hints, dict) and hints.get("readOnlyHint") is True
    )
    name = name if kind is TOOL else f"{kind.name}:{name}"
    return Subject(name, kind, place, metadata, is_read_only=is_read_only)


def _add(subjects: dict[str, Subject], subject: Subject) -> None:
    first = subjects.setdefault(subject.name, subject)
    if first is not subject:
        where = first.place.location()
        message = f"duplicate {subject.kind.name} name {subject.name!r}; first at {where}"
        defect = Defect(DUPLICATE_NAME, message, subject.place, subject.name)
        subjects[subject.name] = replace(first, defects=(*first.defects, defect))


def _with_sides(tool: Subject, entry: Json, source: SourceFiles, known: Translations) -> Subject:
    sides: dict[str, Side] = {}
    defects = list(tool.defects)
    if entry.get("inputSchema") is None:
        message = "this tool has no inputSchema"
        defects.append(Defect("invalid-schema", message, tool.place, tool.name, "input"))
    for direction in _DIRECTIONS:
        if (written := entry.get(field := TOOL.schema_fields[direction])) is None:
            continue
        resources = source.resources()
        root = resources.add(tool.place.child(field), source.file).place
        schema, faults = link_root(resources, root, known)
        defects += (Defect(f.rule, f.message, f.place, tool.name, direction) for f in faults)
        if resources.reaches_other_files and not faults:
            written = _self_contained(schema)
        sides[direction] = Side(direction, written, None if faults else schema, root)
    return replace(tool, sides=sides, defects=tuple(dict.fromkeys(defects)))


def _self_contained(schema: Schema) -> Json:
    """MCP clients follow no reference out of a tool's schema, and want its `type` at the root."""
    if list(schema.root) == ["$ref"]:
        target = schema.definitions[definition_name(schema.root["$ref"])]
        schema = schema.at(target)
    return schema.standalone()
