"""Writes a value in one of OpenAPI's styles, which are mostly those of RFC 6570."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

# The reserved characters that cannot end or split a field of a query.
_HARMLESS_RESERVED = ":/?@!$'()*,;"
_ESCAPED_TWICE = re.compile(r"%25(?=[0-9A-Fa-f]{2})")


class Encoding(NamedTuple):
    """How a parameter, a header or a field of a form is written: by a style, or as a media type."""

    style: str | None = None
    explode: bool = False
    allow_reserved: bool = False
    media_type: str | None = None


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def plain_text(value: Any) -> str:
    """A string as it is, null as nothing, and anything else as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return "" if value is None else json_text(value)


def escape(text: str, safe: str = "") -> str:
    return quote(text, safe, errors="surrogateescape")


def write_styled(location: str, name: str, value: Any, encoding: Encoding) -> str:
    """As it stands in a path or a header, or with its name in a query or a `Cookie` header."""
    escaped = _escaper(location, encoding)
    if encoding.media_type:
        value = json_text(value) if "json" in encoding.media_type else plain_text(value)
    if location not in ("path", "header"):
        fields = styled_fields(name, value, encoding, escaped)
        return ("; " if location == "cookie" else "&").join(f"{key}={x}" for key, x in fields)
    if encoding.style == "matrix":
        fields = styled_fields(name, value, encoding, escaped)
        return "".join(f";{key}={text}" if text else f";{key}" for key, text in fields)
    is_label = encoding.style == "label"
    if isinstance(value, dict) and encoding.explode:
        parts = [f"{escaped(key)}={escaped(plain_text(part))}" for key, part in value.items()]
    else:
        parts = [escaped(plain_text(part)) for part in _flattened(value)]
    delimiter = "." if is_label and encoding.explode else _delimiter(encoding, escaped)
    text = "." * is_label + delimiter.join(parts)
    # A client would resolve these, and call another path.
    return text.replace(".", "%2E") if location == "path" and text in (".", "..") else text


def styled_fields(
    name: str, value: Any, encoding: Encoding, escaped: Callable[[str], str] = str
) -> list[tuple[str, str]]:
    """The names and texts that a value becomes in a query, a cookie or a form."""
    if encoding.style == "deepObject":
        fields = list(_deep_fields(name, value))
    elif encoding.explode and isinstance(value, dict):
        fields = list(value.items())
    elif encoding.explode and isinstance(value, list):
        fields = [(name, item) for item in value]
    else:
        parts = (escaped(plain_text(part)) for part in _flattened(value))
        return [(escaped(name), _delimiter(encoding, escaped).join(parts))]
    return [(escaped(key), escaped(plain_text(part))) for key, part in fields]


def _escaper(location: str, encoding: Encoding) -> Callable[[str], str]:
    if location == "header" or encoding.style == "cookie":
        return str
    if encoding.allow_reserved and location == "query":
        return lambda text: _ESCAPED_TWICE.sub("%", escape(text, _HARMLESS_RESERVED))
    return escape


def _delimiter(encoding: Encoding, escaped: Callable[[str], str]) -> str:
    return escaped(DELIMITERS[encoding.style]) if encoding.style in DELIMITERS else ","


def _flattened(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return value if isinstance(value, list) else [value]


def _deep_fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The specification stops at one level. Below that, this is what servers commonly read."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _deep_fields(f"{name}[{key}]", part)
    else:
        yield name, value
