"""Decides as what kind of Python value each media type of a body travels."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from stipula.codegen.clients.runtime.routes import BodyForm, RouteContent
from stipula.contract.http import Content
from stipula.contract.model import Side
from stipula.documents.json_types import JsonArray, JsonObject
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.linked import Schema
from stipula.serialising.sequences import is_sequence
from stipula.serialising.styles import Encoding

_PREFERRED: tuple[BodyForm, ...] = ("json", "form", "multipart", "sequence", "text", "bytes")
# Where no `type` is written, these keywords show which is meant.
_IMPLIED_TYPES = {
    "properties": "object",
    "additionalProperties": "object",
    "items": "array",
    "prefixItems": "array",
}


class FileField(NamedTuple):
    """A field of a form that holds one file, a list of them, or either."""

    takes_one: bool
    takes_list: bool


def plan_contents(contents: Iterable[Content], *, is_request: bool) -> dict[Content, RouteContent]:
    """Describe each content of one body, the preferred first."""
    planned = {}
    for content in contents:
        # The reader numbers media types that differ only in a character set.
        if not content.media_type.rpartition(";")[2].isdecimal():
            planned[content] = _plan_content(content, is_request=is_request)

    has_json = any(route["form"] == "json" for route in planned.values())
    for content, route in planned.items():
        is_unread = route["form"] in ("text", "bytes")
        route["restates"] = has_json and is_unread and _is_structure(content)
    return dict(sorted(planned.items(), key=lambda entry: _rank(entry[1])))


def find_file_fields(content: Content) -> dict[str, FileField]:
    found: dict[str, FileField] = {}
    schema = find_schema(content.side)
    if schema is None:
        return found
    for part in _list_parts(content):
        for name, field in part.get("properties", {}).items():
            field_parts = in_place_subschemas(field, schema.definitions)
            item_parts = []
            for field_part in field_parts:
                item_parts += in_place_subschemas(field_part.get("items"), schema.definitions)
            file_field = FileField(_any_is_binary(field_parts), _any_is_binary(item_parts))
            if file_field.takes_one or file_field.takes_list:
                found[name] = file_field
    return found


def find_schema(side: Side) -> Schema | None:
    """Of a defective schema, give all that can be read."""
    return (side.readable or side).schema


def list_encodings(encodings: Mapping[str, Encoding]) -> dict[str, JsonArray]:
    return {name: list(encoding) for name, encoding in encodings.items()}


def _plan_content(content: Content, *, is_request: bool) -> RouteContent:
    form = _choose_form(content, is_request=is_request)
    route = RouteContent(
        media_type=content.media_type,
        form=form,
        side=None,
        types=sorted(_list_types(content)),
        fields=list_encodings(content.encodings),
        files=[],
        required_fields=[],
        restates=False,
    )
    if _has_usable_schema(content, form):
        route["side"] = content.side.name
    if form in ("form", "multipart"):
        route["files"] = list(find_file_fields(content))
        for part in _list_parts(content):
            route["required_fields"] += part.get("required", [])
    return route


def _rank(route: RouteContent) -> tuple[bool, int, bool]:
    sends_files = route["form"] == "multipart" and bool(route["files"])
    is_plain_json = route["media_type"] == "application/json"
    return (not sends_files, _PREFERRED.index(route["form"]), not is_plain_json)


def _choose_form(content: Content, *, is_request: bool) -> BodyForm:
    """A structure in a syntax that we do not write, such as XML, is left to the caller as bytes."""
    if content.syntax == "sequence" or (not is_request and is_sequence(content.media_type)):
        return "sequence"
    types = _list_types(content)
    if _is_file(content) and types <= {"string", "null"}:
        # A file is bytes, even if it holds JSON or text.
        return "bytes"
    if content.syntax == "opaque":
        # Some frameworks list `*/*` for all that they send, which is mostly JSON.
        if content.media_type in ("*/*", "application/*") and types:
            return "json"
        return "bytes"
    if content.syntax in ("form", "multipart"):
        is_defective = find_schema(content.side) is None
        if not is_request or not ("object" in types or is_defective):
            return "bytes"
    return content.syntax


def _has_usable_schema(content: Content, form: BodyForm) -> bool:
    schema = find_schema(content.side)
    if schema is None or form == "bytes":
        return False
    if form == "text":
        return bool(schema.root) and not _is_structure(content)
    if form == "sequence":
        # Before OpenAPI 3.2, nothing says whether the schema of a stream is that of an item.
        return content.syntax == "sequence"
    return True


def _list_types(content: Content) -> set[str]:
    types: set[str] = set()
    for part in _list_parts(content):
        named = part.get("type", [])
        if isinstance(named, str):
            named = [named]
        types.update(named or [_IMPLIED_TYPES[key] for key in part if key in _IMPLIED_TYPES])
    return types


def _is_file(content: Content) -> bool:
    # Under a text's media type, only the schema as written still tells a file from a string.
    written = content.side.written
    if isinstance(written, dict) and (written.get("type") == "file" or _any_is_binary([written])):
        return True
    return _any_is_binary(_list_parts(content))


def _is_structure(content: Content) -> bool:
    return not _list_types(content).isdisjoint(("object", "array"))


def _list_parts(content: Content) -> list[JsonObject]:
    schema = find_schema(content.side)
    if schema is None:
        return []
    return in_place_subschemas(schema.root, schema.definitions)


def _any_is_binary(parts: Iterable[JsonObject]) -> bool:
    for part in parts:
        media_type = str(part.get("contentMediaType", "text/"))
        is_text = media_type.startswith("text/") or "json" in media_type
        if part.get("format") == "binary" or not (is_text or "contentEncoding" in part):
            return True
    return False
