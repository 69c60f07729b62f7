"""Writes a JSON value as the XML that OpenAPI's `xml` keyword describes."""

import re
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import definition_name
from stipula.serialising.styles import plain_text


class _Pending(NamedTuple):
    """An element that is yet to be filled with its value."""

    element: Element
    value: JsonValue
    cursor: SchemaCursor


def write_xml(value: JsonValue, cursor: SchemaCursor) -> bytes:
    name = _name_element(cursor, _find_definition(cursor) or "root")
    root = Element(name, _declare_namespace(cursor))
    pending = [_Pending(root, value, cursor)]
    while pending:
        element, part, here = pending.pop()
        if isinstance(part, dict):
            for key, member in part.items():
                pending += _add_member(element, key, member, here.child(key))
        elif isinstance(part, list):
            usual = _find_definition(here.child(0)) or "item"
            pending += [_add_child(element, usual, item, here.child(0)) for item in part]
        else:
            element.text = plain_text(part)
    data: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return data


def _add_member(parent: Element, key: str, member: Any, cursor: SchemaCursor) -> list[_Pending]:
    hints = _read_hints(cursor)
    if member is None:
        return []
    if hints.get("attribute") or hints.get("nodeType") == "attribute":
        parent.attrib |= {
            **_declare_namespace(cursor),
            _name_element(cursor, key): plain_text(member),
        }
        return []
    if not isinstance(member, list):
        return [_add_child(parent, key, member, cursor)]
    # The items of a list stand directly in their parent, unless the list is wrapped.
    if hints.get("wrapped") or hints.get("nodeType") == "element":
        parent = SubElement(parent, _name_element(cursor, key), _declare_namespace(cursor))
    return [_add_child(parent, key, item, cursor.child(0)) for item in member]


def _add_child(parent: Element, usual: str, value: JsonValue, cursor: SchemaCursor) -> _Pending:
    child = SubElement(parent, _name_element(cursor, usual), _declare_namespace(cursor))
    return _Pending(child, value, cursor)


def _name_element(cursor: SchemaCursor, usual: str) -> str:
    hints = _read_hints(cursor)
    name = _as_name(hints.get("name", usual))
    if hints.get("prefix") and hints.get("namespace"):
        return f"{_as_name(hints['prefix'])}:{name}"
    return name


def _declare_namespace(cursor: SchemaCursor) -> dict[str, str]:
    hints = _read_hints(cursor)
    if not hints.get("namespace"):
        return {}
    if hints.get("prefix"):
        return {f"xmlns:{_as_name(hints['prefix'])}": str(hints["namespace"])}
    return {"xmlns": str(hints["namespace"])}


def _as_name(text: object) -> str:
    """Turn a JSON key, which may hold any character, into a valid XML name."""
    name = re.sub(r"[^\w.-]", "_", str(text))
    if not name[:1].isalpha():
        return f"_{name}"
    return name


def _read_hints(cursor: SchemaCursor) -> JsonObject:
    for node in cursor.nodes:
        if isinstance(node.get("xml"), dict):
            return dict(node["xml"])
    return {}


def _find_definition(cursor: SchemaCursor) -> str | None:
    for node in cursor.nodes:
        if "$ref" in node:
            return re.split("[/#]", definition_name(node["$ref"]))[-1]
    return None
