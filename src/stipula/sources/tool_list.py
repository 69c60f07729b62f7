"""What an MCP server lists: tools, prompts, resources and templates."""

from dataclasses import replace
from typing import NamedTuple

from stipula.contract.kinds import LISTINGS, TOOL
from stipula.contract.model import Contract, Defect, Direction, Side, Subject
from stipula.contract.protocols import MCP
from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import KEYWORDS
from stipula.schema.linked import Schema
from stipula.schema.linker import Translations, link_root
from stipula.schema.unread import UnreadIndex
from stipula.sources.json_schema import defect_of, spoil
from stipula.sources.source_files import SourceFiles

DUPLICATE_NAME = "duplicate-name"

_DIRECTIONS: tuple[Direction, ...] = ("input", "output")
_SERVER_FIELDS = ("instructions", "capabilities")


class _Listing(NamedTuple):
    """The object that holds a server's lists, and the place of each list."""

    fields: JsonObject
    places: dict[str, Place]


def is_tool_list(data: JsonValue) -> bool:
    if not isinstance(data, dict):
        return isinstance(data, list)
    if isinstance(data.get("tools"), list):
        return True
    return KEYWORDS.isdisjoint(data) and (_has_lists(data) or _has_lists(data.get("result")))


def read_tool_list(source: SourceFiles) -> Contract:
    fields, places = _find_listing(source.document)
    subjects: dict[str, Subject] = {}
    frozen = dict(fields)
    known: Translations = {}
    for key in LISTINGS:
        if fields.get(key) is None:
            continue
        if not isinstance(fields[key], list):
            raise places[key].error(f"{key} must be an array")
        frozen[key] = []
        for index, entry in enumerate(fields[key]):
            subject = _read_subject(key, index, entry, places[key].child(index))
            if subject.kind is TOOL and isinstance(entry, dict):
                subject = _with_sides(subject, entry, source, known)
                entry = entry | subject.entry
            frozen[key].append(entry)
            _add_subject(subjects, subject)
    metadata = {key: fields[key] for key in _SERVER_FIELDS if fields.get(key) is not None}
    return Contract(subjects, places["tools"], metadata, frozen=frozen, protocol=MCP)


def _has_lists(value: JsonValue) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in LISTINGS)


def _find_listing(document: Document) -> _Listing:
    """Find the lists in a snapshot, a JSON-RPC reply or a bare array of tools."""
    data = document.data
    place = Place(document)
    if isinstance(data, list):
        if data and not any(isinstance(tool, dict) and "name" in tool for tool in data):
            raise place.error("holds an array, but not of tools: no item has a name")
        return _Listing({"tools": data}, {"tools": place})
    if data.keys().isdisjoint(LISTINGS):
        place = place.child("result")
    return _Listing(place.value, {key: place.child(key) for key in LISTINGS})


def _read_subject(key: str, index: int, entry: JsonValue, place: Place) -> Subject:
    kind, _, _, identity = LISTINGS[key]
    if not isinstance(entry, dict):
        entry = {}
    schema_fields = TOOL.schema_fields.values()
    metadata = {field: value for field, value in entry.items() if field not in schema_fields}
    name = entry.get(identity)
    if not isinstance(name, str):
        name = f"{key}[{index}]"
        defect = Defect("missing-name", f"this {kind.name} has no {identity}", place, name)
        return Subject(name, kind, place, metadata, defects=(defect,))
    if kind is not TOOL:
        return Subject(f"{kind.name}:{name}", kind, place, metadata, is_read_only=True)
    hints = entry.get("annotations")
    is_read_only = isinstance(hints, dict) and hints.get("readOnlyHint") is True
    return Subject(name, kind, place, metadata, is_read_only=is_read_only)


def _add_subject(subjects: dict[str, Subject], subject: Subject) -> None:
    first = subjects.setdefault(subject.name, subject)
    if first is not subject:
        where = first.place.location()
        message = f"duplicate {subject.kind.name} name {subject.name!r}; first at {where}"
        defect = Defect(DUPLICATE_NAME, message, subject.place, subject.name)
        subjects[subject.name] = replace(first, defects=(*first.defects, defect))


def _with_sides(
    tool: Subject, entry: JsonObject, source: SourceFiles, known: Translations
) -> Subject:
    """Return a tool with its input and output schemas linked, and their defects noted."""
    sides: dict[str, Side] = {}
    defects = list(tool.defects)
    if entry.get("inputSchema") is None:
        message = "this tool has no inputSchema"
        defects.append(Defect("invalid-schema", message, tool.place, tool.name, "input"))
    for direction in _DIRECTIONS:
        field = TOOL.schema_fields[direction]
        if entry.get(field) is None:
            continue
        resources = source.resources()
        root = resources.add(tool.place.child(field), source.file).place
        schema, faults = link_root(resources, root, known)
        side = Side(direction, entry[field], schema, root)
        if faults:
            found = [defect_of(fault, tool.name, direction) for fault in faults]
            defects += found
            outside = [defect for defect in found if defect.is_outside]
            side = spoil(side, UnreadIndex(schema.definitions), (outside or found)[0])
        elif resources.reaches_other_files:
            side = replace(side, written=_self_contained(schema))
        sides[direction] = side
    return replace(tool, sides=sides, defects=tuple(dict.fromkeys(defects)))


def _self_contained(schema: Schema) -> JsonValue:
    """Restate a schema for MCP clients, which follow no outside `$ref` and want a root `type`."""
    if list(schema.root) == ["$ref"]:
        schema = schema.at(schema.target(schema.root["$ref"]))
    standalone: JsonValue = schema.standalone()
    return standalone
