"""Tells a schema from data that only looks like one."""

from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS

_VOCABULARY = KEYWORDS | {
    *DEFINITION_KEYWORDS,
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("contentEncoding", "contentMediaType"),
}


def lists_tools(data: Json) -> bool:
    """Unlike data that merely is an array, or has one named `tools`."""
    for key in ("result", "tools"):
        data = data.get(key, data) if isinstance(data, dict) else data
    return isinstance(data, list) and any(
        isinstance(tool, dict) and "inputSchema" in tool for tool in data
    )


def names_a_draft(data: dict[str, Json]) -> bool:
    return "json-schema.org/" in str(data.get("$schema"))


def has_properties(data: Json) -> bool:
    """Whether `properties` holds schemas, unlike that of GeoJSON, say."""
    declared = data.get("properties") if isinstance(data, dict) else None
    parts = declared.values() if isinstance(declared, dict) else ()
    return bool(parts) and all(isinstance(part, dict | bool) for part in parts)


def foreign_keys(data: dict[str, Json]) -> list[str]:
    return [key for key in data if key not in _VOCABULARY and not key.startswith(("$", "x-"))]


def reject_non_schema(document: Document) -> None:
    """As schemas these would accept everything, and so be compatible with anything."""
    data, root = document.data, Place(document)
    if not isinstance(data, dict) or not KEYWORDS.isdisjoint(data):
        return
    if "tools" in data:
        raise root.child("tools").error("tools must be an array")
    if "jsonrpc" in data or "result" in data:
        raise root.error("has no subjects: this JSON-RPC message holds no tool list")
    if "inputSchema" in data:
        raise root.error('holds one tool, not a list; write it as {"tools": [...]}')
    if "mcpServers" in data:
        raise root.error("configures MCP servers; save a server's tools with `stipula snapshot`")
    for key in foreign_keys(data):
        if _holds_schema(data[key]):
            raise root.child(key).error(
                f"has no subjects: {key!r} is no keyword, so the schema below it would be "
                "ignored; put named schemas under $defs"
            )


def _holds_schema(value: Json) -> bool:
    parts = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list) and (
        has_properties(value) or any(map(_holds_schema, parts))
    )
