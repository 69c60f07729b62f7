"""Tells a schema from data that only looks like one."""

from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DEFINITION_KEYWORDS, KEYWORDS

_VOCABULARY = KEYWORDS | {
    *DEFINITION_KEYWORDS,
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("contentEncoding", "contentMediaType"),
}


def lists_tools(data: JsonValue) -> bool:
    """Recognise a list of tools, but not data that merely is an array or has one named `tools`."""
    for key in ("result", "tools"):
        if isinstance(data, dict) and key in data:
            data = data[key]
    if not isinstance(data, list):
        return False
    return any(isinstance(tool, dict) and "inputSchema" in tool for tool in data)


def names_a_draft(data: JsonObject) -> bool:
    return "json-schema.org/" in str(data.get("$schema"))


def has_properties(data: JsonObject) -> bool:
    """Tell whether `properties` holds schemas, unlike that of GeoJSON, say."""
    declared = data.get("properties")
    if not isinstance(declared, dict) or not declared:
        return False
    return all(isinstance(part, dict | bool) for part in declared.values())


def foreign_keys(data: JsonObject) -> list[str]:
    """List the keys that are neither keywords nor extensions."""
    return [key for key in data if key not in _VOCABULARY and not key.startswith(("$", "x-"))]


def reject_non_schema(document: Document) -> None:
    """Refuse data that, read as a schema, would accept everything and so never break."""
    data = document.data
    root = Place(document)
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


def _holds_schema(value: JsonValue) -> bool:
    pending = [value]
    for part in pending:
        if isinstance(part, list):
            pending += part
        elif isinstance(part, dict):
            if has_properties(part):
                return True
            pending += part.values()
    return False
