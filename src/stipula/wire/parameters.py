"""One parameter or header, between its value and its text."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from stipula.contract.http import Parameter
from stipula.documents.pointers import Json
from stipula.serialising.media import syntax_of
from stipula.serialising.requests import write_value
from stipula.wire.fields import (
    ABSENT,
    Decode,
    Fields,
    decode_query,
    read_delimited,
    read_field,
    read_form,
    split_fields,
)
from stipula.wire.texts import expected_of, parse_json_text


def write_parameter(parameter: Parameter, value: Json) -> str:
    """As it stands in a path or a header, or with its name in a query or a `Cookie` header."""
    return write_value(
        parameter.location, parameter.name, value, parameter.encoding, parameter.encodings
    )


def read_parameter(parameter: Parameter, text: str) -> Json:
    """The inverse of `write_parameter`. Gives `ABSENT` if `text` does not hold the parameter."""
    if parameter.location == "query":
        return read_among(parameter, split_fields(text))
    if parameter.location == "cookie":
        return read_among(parameter, split_cookies(text))
    encoding, expected = parameter.encoding, expected_of(parameter.side)
    decode = str.strip if parameter.location == "header" else _decode_path
    if encoding.media_type or parameter.location == "querystring":
        if parameter.location == "querystring" and not text:
            return ABSENT
        if (syntax := syntax_of(encoding.media_type or "")) == "form":
            return read_form(split_fields(text), parameter.encodings, expected, decode_query)
        return (parse_json_text if syntax == "json" else expected.typed)(decode(text))
    if encoding.style == "matrix":
        fields = split_fields(text, ";", decode) if text.startswith(";") else {}
        return read_field(parameter.name, fields, encoding, expected, decode)
    if encoding.style != "label":
        return read_delimited(text, encoding, expected, decode)
    text = text.replace("%2E", ".") if text in ("%2E", "%2E%2E") else text
    if not text.startswith("."):
        return ABSENT
    return read_delimited(text[1:], encoding, expected, decode, "." if encoding.explode else ",")


def read_among(parameter: Parameter, fields: Fields, others: Collection[str] = ()) -> Json:
    """A query or cookie parameter. The fields in `others` belong to other parameters."""
    decode: Decode = decode_query if parameter.location == "query" else _decode_path
    if parameter.encoding.style == "cookie":
        decode = str
    expected = expected_of(parameter.side)
    return read_field(parameter.name, fields, parameter.encoding, expected, decode, others)


def split_cookies(header: str) -> Fields:
    return split_fields(re.sub(r"\s*;\s*", ";", header.strip()), ";", _decode_path)


def _decode_path(text: str) -> str:
    return unquote(text, errors="surrogateescape")
