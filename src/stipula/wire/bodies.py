"""Writes and reads a body in one of the media types that a contract lists."""

from typing import Any

from stipula.contract.http import Content
from stipula.documents.json_types import JsonValue
from stipula.serialising.bodies import Payload, write_payload
from stipula.serialising.media import Syntax, media_type_of, syntax_of
from stipula.wire.reading.bodies import BodyReader
from stipula.wire.texts import expected_of

# What is sent where a range is listed.
_IN_RANGE = {"text/*": "text/plain", "image/*": "image/png", "multipart/*": "multipart/mixed"}
_RANGES_WITH_JSON = ("*/*", "application/*", "application/*+json")


def write_body(content: Content, value: JsonValue) -> Payload:
    """Write a value as a body, and return its `Content-Type` with its bytes.

    A value that the media type has no form for is written as JSON.
    """
    media_type = _choose_media_type(content, value)
    syntax = _find_syntax(content, media_type)
    files = []
    if syntax == "multipart" and isinstance(value, dict):
        expected = expected_of(content.side)
        files = [name for name in value if expected.member(name).is_binary]
    return write_payload(media_type, syntax, value, content.encodings, files)


def read_body(content: Content, content_type: str, data: bytes) -> Any:
    """Return the value, or `ABSENT` for a structure in a syntax that is not read, such as XML."""
    reader = BodyReader(expected_of(content.side), content.encodings)
    return reader.read(_find_syntax(content, media_type_of(content_type)), content_type, data)


def _find_syntax(content: Content, media_type: str) -> Syntax:
    # The media type alone does not say whether the schema is that of a whole or of an item.
    if content.syntax == "sequence":
        return "sequence"
    return syntax_of(media_type)


def _choose_media_type(content: Content, value: JsonValue) -> str:
    """Return the listed media type, or if that is a range, one in it that suits the value."""
    listed = content.media_type
    if "*" not in listed:
        return listed
    expected = expected_of(content.side)
    is_bytes = isinstance(value, str) and (expected.is_binary or not expected.types)
    if listed in _RANGES_WITH_JSON and not is_bytes:
        return "application/json"
    if listed in _IN_RANGE:
        return _IN_RANGE[listed]
    return listed.replace("*/", "application/").replace("*", "octet-stream")
