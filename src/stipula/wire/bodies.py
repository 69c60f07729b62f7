"""A body, between its value and its bytes. Bytes that are no text become a string all the same."""

import email
import email.policy

from stipula.contract.http import Content
from stipula.documents.pointers import Json
from stipula.schema.openapi_dialects import BINARY
from stipula.serialising.bodies import write_payload
from stipula.serialising.media import charset_of, media_type_of, syntax_of
from stipula.serialising.sequences import read_sequence
from stipula.wire.fields import ABSENT, Fields, decode_query, read_form, split_fields
from stipula.wire.texts import WireError, expected_of, parse_json_text

# What is sent where a range is listed.
_IN_RANGE = {"text/*": "text/plain", "image/*": "image/png", "multipart/*": "multipart/mixed"}


def write_body(content: Content, value: Json) -> tuple[str, bytes]:
    """Its `Content-Type` and its bytes. A value that has no other form is written as JSON."""
    media_type, expected = _concrete(content, value), expected_of(content.side)
    syntax = "sequence" if content.syntax == "sequence" else syntax_of(media_type)
    files = []
    if syntax == "multipart" and isinstance(value, dict):
        files = [name for name in value if expected.member(name).is_binary]
    return write_payload(media_type, syntax, value, content.encodings, files)


def _concrete(content: Content, value: Json) -> str:
    if "*" not in (listed := content.media_type):
        return listed
    expected = expected_of(content.side)
    is_bytes = isinstance(value, str) and (expected.is_binary or not expected.types)
    if listed in ("*/*", "application/*", "application/*+json") and not is_bytes:
        return "application/json"
    return _IN_RANGE.get(listed, listed.replace("*/", "application/").replace("*", "octet-stream"))


def read_body(content: Content, content_type: str, data: bytes) -> Json:
    """Gives `ABSENT` for a structure in a syntax that Stipula does not read, such as XML."""
    expected, media_type = expected_of(content.side), media_type_of(content_type)
    match "sequence" if content.syntax == "sequence" else syntax_of(media_type):
        case "json":
            return parse_json_text(data)
        case "sequence":
            return _items(media_type, data)
        case "form":
            fields = split_fields(_text(data, content_type))
            return read_form(fields, content.encodings, expected, decode_query)
        case "multipart" if "array" not in expected.types:
            return read_form(_parts(content_type, data), content.encodings, expected, str)
    value = expected.typed(_text(data, content_type))
    return ABSENT if isinstance(value, str) and not expected.may_be_scalar else value


def _items(media_type: str, data: bytes) -> list[Json]:
    try:
        return read_sequence(media_type, data)
    except (ValueError, RecursionError) as error:
        raise WireError(f"an item is not JSON: {error}") from error


def _text(data: bytes, content_type: str) -> str:
    try:
        return data.decode(charset_of(content_type), "surrogateescape")
    except (LookupError, UnicodeError) as error:
        raise WireError(f"it cannot be decoded: {error}") from error


def _parts(content_type: str, data: bytes) -> Fields:
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    message = email.message_from_bytes(head + data, policy=email.policy.HTTP)
    if not message.is_multipart() and data.count(b"\n") > 1:
        raise WireError("it holds no parts between the boundaries that its Content-Type names")
    fields: dict[str, list[str]] = {}
    for part in message.iter_parts():
        name = part.get_param("name", header="content-disposition")
        payload = part.get_payload(decode=True)
        if isinstance(name, str) and isinstance(payload, bytes):
            text = _text(payload, str(part.get("content-type", BINARY)))
            fields.setdefault(name.replace("%22", '"'), []).append(text)
    return fields
