"""Reads a body as a value. A file becomes a string, whose surrogates stand for its bytes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...serialising.media import charset_of, media_type_of
from ...serialising.sequences import read_sequence
from ...serialising.styles import Encoding
from .expected import ExpectedValue
from .fields import decode_query, read_form, split_fields
from .values import ABSENT, WireError, parse_json_text

if TYPE_CHECKING:
    from .multipart import Part


@dataclass(frozen=True)
class BodyReader:
    """Reads the bodies of one schema."""

    expected: ExpectedValue
    field_encodings: Mapping[str, Encoding]

    def read(self, syntax: str, content_type: str, data: bytes) -> Any:
        """Return the value, or `ABSENT` for a structure in a syntax that is not read, like XML."""
        if syntax == "json":
            return parse_json_text(data)
        if syntax == "sequence":
            return _read_items(content_type, data)
        if syntax == "multipart" and "array" not in self.expected.types:
            from .multipart import split_parts  # Few commands need its parser, so it loads late.

            return self.read_parts(split_parts(content_type, data))
        text = decode_text(data, content_type)
        if syntax == "form":
            return read_form(split_fields(text), self.field_encodings, self.expected, decode_query)
        value = self.expected.convert(text)
        if isinstance(value, str) and not self.expected.may_be_scalar:
            return ABSENT
        return value

    def read_parts(self, parts: Iterable["Part"]) -> dict[str, Any]:
        fields: dict[str, list[str]] = {}
        for part in parts:
            name = part.name
            if name is not None:
                fields.setdefault(name, []).append(decode_text(part.data, part.content_type))
        encodings = dict(self.field_encodings)
        for name, texts in fields.items():
            # Many clients send an array of objects as one part of JSON, and not as a part for each.
            takes_objects = self.expected.member(name).item(0).types == {"object"}
            if takes_objects and texts[0].lstrip().startswith("["):
                encodings[name] = Encoding(media_type="application/json")
        return read_form(fields, encodings, self.expected, str)


def decode_text(data: bytes | bytearray, content_type: str) -> str:
    try:
        return data.decode(charset_of(content_type), "surrogateescape")
    except (LookupError, UnicodeError) as error:
        raise WireError(f"it cannot be decoded: {error}") from error


def _read_items(content_type: str, data: bytes) -> list[Any]:
    try:
        return read_sequence(media_type_of(content_type), data)
    except (ValueError, RecursionError) as error:
        raise WireError(f"an item is not JSON: {error}") from error
