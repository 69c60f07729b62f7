"""Writes a value in one of OpenAPI's styles, which are mostly those of RFC 6570."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

# The reserved characters that cannot end or split a field of a query.
_HARMLESS_RESERVED = ":/?@!$'()*,;"
_ESCAPED_TWICE = re.compile(r"%25(?=[0-9A-Fa-f]{2})")
_LARGEST_EXACT_FLOAT = 2**53
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))

Escaper = Callable[[str], str]


class Encoding(NamedTuple):
    """How a parameter, a header or a field of a form is written: by a style, or as a media type."""

    style: str | None = None
    explode: bool = False
    allow_reserved: bool = False
    media_type: str | None = None


class Field(NamedTuple):
    """One `name=text` pair of a query, a `Cookie` header or a form."""

    name: str
    text: str


def json_text(value: object) -> str:
    return _JSON.encode(value)


def plain_text(value: object) -> str:
    """Write a string as it is, null as nothing, and anything else as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    # JSON does not tell 1.0 from 1, but a server that parses an integer would refuse "1.0".
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT:
        return str(int(value))
    return json_text(value)


def escape(text: str, safe: str = "") -> str:
    """Percent-encode all but the characters in `safe`. Bytes that were no text are restored."""
    return quote(text, safe, errors="surrogateescape")


def write_styled(location: str, name: str, value: object, encoding: Encoding) -> str:
    """Write a value as it stands in a path or a header, or with its name in a query or a cookie."""
    escaper = _choose_escaper(location, encoding)
    if encoding.media_type and "json" in encoding.media_type:
        value = json_text(value)
    elif encoding.media_type:
        value = plain_text(value)

    if location == "cookie":
        return join_fields(list_styled_fields(name, value, encoding, escaper), "; ")
    if location not in ("path", "header"):
        return join_fields(list_styled_fields(name, value, encoding, escaper), "&")
    if encoding.style == "matrix":
        return _write_matrix(list_styled_fields(name, value, encoding, escaper))

    text = _write_unnamed(value, encoding, escaper)
    if location == "path" and text in (".", ".."):
        # A client would resolve these segments, and call another path.
        return text.replace(".", "%2E")
    return text


def list_styled_fields(
    name: str, value: object, encoding: Encoding, escaper: Escaper = str
) -> list[Field]:
    """List the fields that a value becomes in a query, a cookie or a form."""
    if encoding.style == "deepObject":
        members = _list_bracketed(name, value)
    elif encoding.explode and isinstance(value, dict):
        members = _list_repeated(value.items())
    elif encoding.explode and isinstance(value, list):
        members = [(name, item) for item in value]
    else:
        texts = [escaper(plain_text(part)) for part in _flatten(value)]
        delimiter = _choose_delimiter(encoding, escaper)
        return [Field(escaper(name), delimiter.join(texts))]
    return [Field(escaper(key), escaper(plain_text(member))) for key, member in members]


def join_fields(fields: Iterable[Field], separator: str) -> str:
    return separator.join([f"{field.name}={field.text}" for field in fields])


def would_vanish(value: object, encoding: Encoding) -> bool:
    """Tell whether a value is an empty array or deep object, for which no field is written.

    If it is required, it is sent as one empty field instead. That cannot be done for an object that
    is spread over the query, since it has no name there.
    """
    return value == [] or (value == {} and encoding.style == "deepObject")


def require_separable(location: str, name: str, value: object, encoding: Encoding) -> None:
    """Raise `ValueError` if a server would split an item of `value` in two.

    Some styles write their delimiter in the same way between items and inside one.
    """
    if encoding.style is None or not isinstance(value, list | dict):
        return
    has_field_for_each = encoding.explode and encoding.style not in ("simple", "label")
    if has_field_for_each:
        return
    escaper = _choose_escaper(location, encoding)
    delimiter = _choose_delimiter(encoding, escaper)
    for part in _flatten(value):
        if delimiter in escaper(plain_text(part)):
            raise ValueError(
                f"{name} cannot be sent: in the style {encoding.style}, the server would read "
                f"the item {part!r} as several"
            )


def _write_matrix(fields: Iterable[Field]) -> str:
    written = ""
    for field in fields:
        written += f";{field.name}"
        if field.text:
            written += f"={field.text}"
    return written


def _write_unnamed(value: object, encoding: Encoding, escaper: Escaper) -> str:
    """Write a value in the style `simple` or `label`, neither of which shows its name."""
    if isinstance(value, dict) and encoding.explode:
        texts = [f"{escaper(key)}={escaper(plain_text(part))}" for key, part in value.items()]
    else:
        texts = [escaper(plain_text(part)) for part in _flatten(value)]
    text = _choose_delimiter(encoding, escaper).join(texts)
    if encoding.style == "label":
        return f".{text}"
    return text


def _choose_escaper(location: str, encoding: Encoding) -> Escaper:
    if location in ("header", "part") or encoding.style == "cookie":
        return str
    if encoding.allow_reserved and location == "query":
        return _escape_unless_reserved
    return escape


def _escape_unless_reserved(text: str) -> str:
    """Escape as `allowReserved` asks, which also keeps the caller's own percent-escapes."""
    return _ESCAPED_TWICE.sub("%", escape(text, _HARMLESS_RESERVED))


def _choose_delimiter(encoding: Encoding, escaper: Escaper) -> str:
    if encoding.style == "label" and encoding.explode:
        return "."
    if encoding.style in DELIMITERS:
        return escaper(DELIMITERS[encoding.style])
    return ","


def _flatten(value: object) -> list[Any]:
    """List an array's items, or an object's keys and values in turn."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    parts: list[Any] = []
    for key, member in value.items():
        parts += [key, member]
    return parts


def _list_repeated(members: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Repeat the key of an array member, which is how Spring and FastAPI read one.

    The specification leaves arrays inside an exploded object undefined.
    """
    listed: list[tuple[str, Any]] = []
    for key, member in members:
        if isinstance(member, list):
            listed += [(key, item) for item in member]
        else:
            listed.append((key, member))
    return listed


def _list_bracketed(name: str, value: object) -> list[tuple[str, Any]]:
    """Name each plain value by its path, as in `filter[tags][0]`.

    The specification stops at one level. Below that, this is what servers commonly read.
    """
    listed: list[tuple[str, Any]] = []
    pending: list[tuple[str, Any]] = [(name, value)]
    while pending:
        path, part = pending.pop()
        if isinstance(part, dict):
            pending += [(f"{path}[{key}]", part[key]) for key in reversed(part)]
        elif isinstance(part, list):
            pending += [(f"{path}[{index}]", part[index]) for index in reversed(range(len(part)))]
        else:
            listed.append((path, part))
    return listed
