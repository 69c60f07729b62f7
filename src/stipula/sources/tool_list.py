"""What an MCP server lists: tools, prompts, resources and templates."""

from collections.abc import Iterator
from dataclasses import replace

from stipula.contract.model import Contract, Defect, Kind, Side, Subject
from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json
from stipula.schema.linked import Schema, definition_name
from stipula.schema.linker import Translations, link_root
from stipula.schema.resources import Resources
from stipula.sources.library import Library
from stipula.sources.recognition import LISTS

DUPLICATE_NAME = "duplicate-name"

SCHEMA_FIELDS: dict[Side, str] = {"input": "inputSchema", "output": "outputSchema"}
_KINDS: dict[str, tuple[Kind, str]] = {
    "tools": ("tool", "name"),
    "prompts": ("prompt", "name"),
    "resources": ("resource", "uri"),
    "resourceTemplates": ("template", "uriTemplate"),
}
_SERVER_FIELDS = ("instructions", "capabilities")


def load_tool_list(document: Document, file: str | None, library: Library | None) -> Contract:
    listing, place = document.data, Place(document)
    if isinstance(listing, list):
        if listing and not any(isinstance(tool, dict) and "name" in tool for tool in listing):
            raise place.error("holds an array, but not of tools: no item has a name")
        listing, places = {"tools": listing}, {"tools": place}
    else:
        if not any(key in listing for key in LISTS):
            listing, place = listing["result"], place.child("result")
        places = {key: place.child(key) for key in LISTS}
    subjects: dict[str, Subject] = {}
    translations: Translations = {}
    frozen = dict(listing)
    for key in LISTS:
        if listing.get(key) is None:
            continue
        if not isinstance(listing[key], list):
            raise places[key].error(f"{key} must be an array")
        frozen[key] = []
        for index, entry in enumerate(listing[key]):
            subject = _subject(key, index, entry, places[key].child(index))
            if subject.kind == "tool" and isinstance(entry, dict):
                subject = _with_sides(subject, entry, file, library, translations)
                entry = entry | {SCHEMA_FIELDS[side]: x for side, x in subject.written.items()}
            frozen[key].append(entry)
            _add(subjects, subject)
    metadata = {key: listing[key] for key in _SERVER_FIELDS if listing.get(key) is not None}
    return Contract(subjects, places["tools"], metadata, frozen=frozen)


def _subject(key: str, index: int, entry: Json, place: Place) -> Subject:
    kind, identity = _KINDS[key]
    fields = entry if isinstance(entry, dict) else {}
    metadata = {name: value for name, value in fields.items() if name not in SCHEMA_FIELDS.values()}
    name = fields.get(identity)
    if not isinstance(name, str):
        name = f"{key}[{index}]"
        defect = Defect("missing-name", f"this {kind} has no {identity}", place, name)
        return Subject(name, kind, place, metadata, defects=(defect,))
    return Subject(name if kind == "tool" else f"{kind}:{name}", kind, place, metadata)


def _add(subjects: dict[str, Subject], subject: Subject) -> None:
    first = subjects.setdefault(subject.name, subject)
    if first is not subject:
        message = (
            f"duplicate {subject.kind} name {subject.name!r}; first at {first.place.location()}"
        )
        defect = Defect(DUPLICATE_NAME, message, subject.place, subject.name)
        subjects[subject.name] = replace(first, defects=(*first.defects, defect))


def _with_sides(
    tool: Subject,
    entry: Json,
    file: str | None,
    library: Library | None,
    translations: Translations,
) -> Subject:
    written: dict[Side, Json] = {}
    schemas: dict[Side, Schema] = {}
    defects = list(tool.defects)
    if entry.get("inputSchema") is None:
        message = "this tool has no inputSchema"
        defects.append(Defect("invalid-schema", message, tool.place, tool.name, "input"))
    for side, field in _present_sides(entry):
        resources = Resources(library.open if library else None)
        root = resources.add(tool.place.child(field), file).place
        schema, faults = link_root(resources, root, translations)
        defects += (Defect(f.rule, f.message, f.place, tool.name, side) for f in faults)
        written[side] = entry[field]
        if not faults:
            schemas[side] = schema
            if resources.reaches_other_files:
                written[side] = _self_contained(schema)
    return replace(tool, written=written, schemas=schemas, defects=tuple(dict.fromkeys(defects)))


def _present_sides(entry: Json) -> Iterator[tuple[Side, str]]:
    return ((side, field) for side, field in SCHEMA_FIELDS.items() if entry.get(field) is not None)


def _self_contained(schema: Schema) -> Json:
    """MCP clients follow no reference out of a tool's schema, and want its `type` at the root."""
    if list(schema.root) == ["$ref"]:
        target = schema.definitions[definition_name(schema.root["$ref"])]
        schema = schema.at(target)
    return schema.standalone()
