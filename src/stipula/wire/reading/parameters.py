"""Reads the parameters and the credentials of a request, in every location and style."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...serialising.media import syntax_of
from ...serialising.styles import Encoding
from .expected import ExpectedValue
from .fields import (
    Decode,
    Fields,
    decode_path,
    decode_query,
    read_delimited,
    read_field,
    read_form,
    split_cookies,
    split_fields,
)
from .values import ABSENT, parse_json_text


def join_headers(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Index headers by their names in lower case. Repeated ones are joined, as HTTP allows."""
    joined: dict[str, str] = {}
    for name, text in headers:
        name = name.lower()
        if name not in joined:
            joined[name] = text
        elif name == "cookie":
            joined[name] += f"; {text}"
        else:
            joined[name] += f", {text}"
    return joined


class RequestHead:
    """A request without its body, split into the places where parameters stand."""

    def __init__(self, path_values: Mapping[str, str], query: str, headers: Mapping[str, str]):
        self.path_values = path_values
        self.query = query
        self.headers = headers
        self.query_fields = split_fields(query)

    @property
    def cookies(self) -> Fields:
        return split_cookies(self.headers.get("cookie", ""))

    def find_credential(self, location: str, name: str, scheme: str) -> str | None:
        """Return a key or a token, less the `scheme` that it starts with, or None if not sent."""
        if location == "query":
            text = decode_query(self.query_fields.get(name, [""])[0])
        elif location == "cookie":
            text = self.cookies.get(name, [""])[0]
        else:
            text = self.headers.get(name.lower(), "")
        if scheme:
            sent_scheme, _, text = text.partition(" ")
            if sent_scheme.lower() != scheme:
                return None
        return text.strip() or None


@dataclass(frozen=True)
class ParameterReader:
    """Reads one parameter, or one header of a response. It gives `ABSENT` if that is not sent."""

    location: str
    name: str
    encoding: Encoding
    field_encodings: Mapping[str, Encoding]
    """Those of the fields of a `querystring` that is a form."""
    expected: ExpectedValue

    @property
    def is_spread_object(self) -> bool:
        """Whether each member is a field of its own, so that an empty object leaves no trace."""
        is_spread = self.encoding.style == "form" and self.encoding.explode
        return is_spread and self.expected.types == {"object"}

    def read(self, head: RequestHead, others: Collection[str] = ()) -> Any:
        """Read it from a request. The fields in `others` belong to other parameters."""
        if self.location == "query":
            return self._read_among(head.query_fields, others)
        if self.location == "cookie":
            return self._read_among(head.cookies, others)
        if self.location == "path":
            text = head.path_values.get(self.name)
        elif self.location == "header":
            text = head.headers.get(self.name.lower())
        else:
            text = head.query
        if text is None:
            return ABSENT
        return self.read_text(text)

    def read_text(self, text: str) -> Any:
        """Read it from its own text, or from the whole query or `Cookie` header that holds it."""
        if self.location == "query":
            return self._read_among(split_fields(text), ())
        if self.location == "cookie":
            return self._read_among(split_cookies(text), ())
        if self.location == "querystring" and not text:
            return ABSENT

        decode: Decode = str.strip if self.location == "header" else decode_path
        if self.encoding.media_type or self.location == "querystring":
            return self._read_media_type(text, decode)
        if self.encoding.style == "matrix":
            if not text.startswith(";"):
                return ABSENT
            fields = split_fields(text, ";", decode)
            return read_field(self.name, fields, self.encoding, self.expected, decode)
        if self.encoding.style == "label":
            return self._read_label(text, decode)
        return read_delimited(text, self.encoding, self.expected, decode)

    def _read_among(self, fields: Fields, others: Collection[str]) -> Any:
        """Read the parameter from the fields of a query or of a `Cookie` header."""
        decode: Decode = decode_query
        if self.encoding.style == "cookie":
            decode = str  # This style escapes nothing.
        elif self.location == "cookie":
            decode = decode_path
        return read_field(self.name, fields, self.encoding, self.expected, decode, others)

    def _read_media_type(self, text: str, decode: Decode) -> Any:
        syntax = syntax_of(self.encoding.media_type or "")
        if syntax == "form":
            return read_form(split_fields(text), self.field_encodings, self.expected, decode_query)
        if syntax == "json":
            return parse_json_text(decode(text))
        return self.expected.convert(decode(text))

    def _read_label(self, text: str, decode: Decode) -> Any:
        # A writer escapes a segment that is only dots, which a client would otherwise resolve.
        if text in ("%2E", "%2E%2E"):
            text = text.replace("%2E", ".")
        if not text.startswith("."):
            return ABSENT
        comma = "." if self.encoding.explode else ","
        return read_delimited(text[1:], self.encoding, self.expected, decode, comma)
