"""Which of a body's media types a client speaks, and as what kind of Python value."""

from collections.abc import Iterable, Mapping

from stipula.codegen.clients.runtime.routes import BodyForm
from stipula.contract.http import Content
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas

_PREFERRED: tuple[BodyForm, ...] = ("json", "form", "multipart", "sequence", "text", "bytes")
_STREAMS = ("text/event-stream", "application/jsonl", "application/x-ndjson", "application/ndjson")
_STRUCTURE = {"properties", "items", "prefixItems", "additionalProperties"}


def form_of(content: Content, *, is_request: bool) -> BodyForm:
    """A structure in a syntax that we do not write, such as XML, is left to the caller as bytes."""
    if content.syntax == "opaque":
        # Some frameworks list `*/*` for all that they send as JSON.
        is_range = content.media_type in ("*/*", "application/*")
        parts = _parts(content)
        has_schema = any(part.keys() & {"type", *_STRUCTURE} for part in parts)
        return "json" if is_range and has_schema and not any(map(_is_binary, parts)) else "bytes"
    if not is_request and content.media_type.startswith(_STREAMS):
        return "sequence"
    if content.syntax in ("form", "multipart") and not (is_request and _is_structure(content)):
        return "bytes"
    return content.syntax


def has_usable_schema(content: Content, form: BodyForm) -> bool:
    """Before OpenAPI 3.2, nothing says whether the schema of a stream is that of an item."""
    if content.side.schema is None or form == "bytes":
        return False
    if form == "text":
        return bool(content.side.schema.root) and not _is_structure(content)
    return form != "sequence" or content.syntax == "sequence"


def preferred(contents: Iterable[Content], *, is_request: bool) -> Content | None:
    def rank(content: Content) -> tuple[bool, int, bool]:
        form = form_of(content, is_request=is_request)
        sends_files = form == "multipart" and bool(file_fields(content))
        return not sends_files, _PREFERRED.index(form), content.media_type != "application/json"

    return min(contents, key=rank, default=None)


def file_fields(content: Content) -> dict[str, bool]:
    """The fields of a form that hold files, each with whether it holds a list of them."""
    found: dict[str, bool] = {}
    definitions = content.side.schema.definitions if content.side.schema else {}
    for name, field in _properties(content):
        parts = in_place_subschemas(field, definitions)
        items = (x for part in parts for x in in_place_subschemas(part.get("items"), definitions))
        if any(map(_is_binary, parts)):
            found[name] = False
        elif any(map(_is_binary, items)):
            found[name] = True
    return found


def _properties(content: Content) -> list[tuple[str, Json]]:
    return [pair for part in _parts(content) for pair in part.get("properties", {}).items()]


def _parts(content: Content) -> list[dict[str, Json]]:
    schema = content.side.schema
    return in_place_subschemas(schema.root, schema.definitions) if schema else []


def _is_structure(content: Content) -> bool:
    return any(
        part.keys() & _STRUCTURE or part.get("type") in ("object", "array")
        for part in _parts(content)
    )


def _is_binary(node: Mapping[str, Json]) -> bool:
    media_type = node.get("contentMediaType", "text/")
    is_raw = "contentEncoding" not in node and not media_type.startswith("text/")
    return node.get("format") == "binary" or (is_raw and "json" not in media_type)
