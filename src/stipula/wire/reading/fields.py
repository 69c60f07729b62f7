"""Reads values from the named fields of a query, of cookies or of a form."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import unquote, unquote_plus

from ...serialising.forms import is_json_field
from ...serialising.styles import DELIMITERS, Encoding
from .expected import ExpectedValue
from .values import ABSENT, WireError, parse_json_text

Fields = Mapping[str, list[str]]
"""Texts by their names. Only the names are decoded, since an escaped comma is no delimiter."""

Decode = Callable[[str], str]

_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_MOST_BRACKETS = 128


def decode_query(text: str) -> str:
    if "%" not in text and "+" not in text:
        return text
    return unquote_plus(text, errors="surrogateescape")


def decode_path(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def split_fields(text: str, separator: str = "&", decode: Decode = decode_query) -> Fields:
    fields: dict[str, list[str]] = {}
    for field in text.split(separator):
        if field:
            name, _, value = field.partition("=")
            fields.setdefault(decode(name), []).append(value)
    return fields


def split_cookies(header: str) -> Fields:
    cookies: list[str] = []
    for cookie in header.split(";"):
        name, equals, text = cookie.strip().partition("=")
        # A value may stand in quotation marks, and Python's own cookies often do.
        if len(text) > 1 and text.startswith('"') and text.endswith('"'):
            text = text[1:-1]
        cookies.append(name + equals + text)
    return split_fields(";".join(cookies), ";", decode_path)


def read_delimited(
    text: str, encoding: Encoding, expected: ExpectedValue, decode: Decode, comma: str = ","
) -> Any:
    """Read one text that holds a scalar, or all the parts of an array or an object."""
    decoded = decode(text)
    if "array" not in expected.types and "object" not in expected.types:
        return expected.convert(decoded)

    delimiter = DELIMITERS.get(encoding.style or "", comma)
    # Many clients escape the commas between items too, so both readings are tried.
    splits = [decoded.split(delimiter)]
    if delimiter == comma:
        as_specified = [decode(part) for part in text.split(delimiter)]
        if as_specified != splits[0]:
            splits.insert(0, as_specified)

    readings: list[Any] = []
    if expected.may_be_scalar:
        readings.append(expected.convert(decoded))
    for parts in splits:
        if "array" in expected.types:
            if not text:
                readings.append([])
            readings.append(expected.convert_items(parts))
        if "object" in expected.types:
            members = _pair_members(parts, encoding)
            if members is not None:
                readings.append(expected.convert_members(members))
    return expected.first_valid(readings or [decoded])


def _pair_members(parts: list[str], encoding: Encoding) -> dict[str, str] | None:
    """Read `a=1,b=2` if exploded, and otherwise `a,1,b,2`. Return None if they do not pair."""
    if parts == [""]:
        return {}
    if encoding.explode:
        if not all("=" in part for part in parts):
            return None
        return dict(part.split("=", 1) for part in parts)
    if len(parts) % 2:
        return None
    return dict(zip(parts[::2], parts[1::2], strict=True))


def read_field(
    name: str,
    fields: Fields,
    encoding: Encoding,
    expected: ExpectedValue,
    decode: Decode,
    others: Collection[str] = (),
) -> Any:
    """Return the value named `name`, or `ABSENT`. The fields in `others` belong to other values."""
    if encoding.style == "deepObject":
        nested = _nest_brackets(name, fields, decode)
        if nested:
            return _convert_nested(nested, expected)

    # An exploded object has no field of its own name, unless a member happens to have that name.
    if name not in fields or (encoding.explode and name in expected.names):
        if encoding.explode and encoding.style != "deepObject" and "object" in expected.types:
            return _read_spread_object(fields, expected, decode, others)
        return ABSENT

    texts = fields[name]
    if encoding.media_type and is_json_field(encoding):
        return _read_json_field(name, [decode(text) for text in texts], expected)
    if encoding.style and not encoding.explode:
        return _unwrap_single([read_delimited(text, encoding, expected, decode) for text in texts])
    return _read_repeated(texts, expected, decode)


def read_form(
    fields: Fields, encodings: Mapping[str, Encoding], expected: ExpectedValue, decode: Decode
) -> dict[str, Any]:
    """Read all fields as one object. `encodings` has those that are written in a special way."""
    form: dict[str, Any] = {}
    taken: set[str] = set()
    for name, encoding in encodings.items():
        value = read_field(name, fields, encoding, expected.member(name), decode, expected.names)
        if value is ABSENT:
            continue
        form[name] = value
        if encoding.explode and encoding.style != "deepObject" and isinstance(value, dict):
            taken.update(form[name])
        else:
            taken.update(key for key in fields if _stem_of(key) == name)
    for name, texts in fields.items():
        if name not in form and name not in taken:
            form[name] = _read_repeated(texts, expected.member(name), decode)
    return form


def _unwrap_single(values: list[Any]) -> Any:
    """Return a field's only value, or a list if it was repeated.

    A schema that expects one value then refuses the list.
    """
    return values[0] if len(values) == 1 else values


def _read_spread_object(
    fields: Fields, expected: ExpectedValue, decode: Decode, others: Collection[str]
) -> Any:
    """Read an exploded object, each of whose members is a field of its own."""
    members: dict[str, Any] = {}
    takes_any_name = expected.is_free_form
    for name, texts in fields.items():
        if name in expected.names or (takes_any_name and _stem_of(name) not in others):
            members[name] = _read_repeated(texts, expected.member(name), decode)
    return members or ABSENT


def _read_repeated(texts: list[str], expected: ExpectedValue, decode: Decode) -> Any:
    """Read the texts of a field that may be repeated, once for each item of an array."""
    if texts == [""] and expected.types == {"object"}:
        return {}  # Without this one empty field, an empty object would not be sent.
    if "array" not in expected.types:
        return _unwrap_single([expected.convert(decode(text)) for text in texts])
    items = [decode(text) for text in texts]
    readings: list[Any] = [expected.convert_items(items)]
    if len(items) == 1 and expected.types != {"array"}:
        readings.append(expected.convert(items[0]))
    if items == [""]:
        readings.append([])  # Without this one empty field, an empty array would not be sent.
    return expected.first_valid(readings)


def _read_json_field(name: str, texts: list[str], expected: ExpectedValue) -> Any:
    try:
        values = [parse_json_text(text) for text in texts]
    except WireError as error:
        raise WireError(f"the field {name!r} cannot be read: {error}") from error
    if expected.types == {"array"} and not isinstance(values[0], list):
        return values  # Each field holds one item.
    return _unwrap_single(values)


def _stem_of(key: str) -> str:
    """Return the name before any brackets, as `filter` in `filter[tag]`."""
    return key.partition("[")[0]


def _nest_brackets(name: str, fields: Fields, decode: Decode) -> dict[str, Any]:
    """Turn the fields `name[a][b]` into objects of texts. Empty brackets count upwards."""
    root: dict[str, Any] = {}
    for key, texts in fields.items():
        if not key.startswith(f"{name}["):
            continue
        steps: list[str] = _BRACKETS.findall(key, len(name))
        if not steps:
            continue
        if len(steps) > _MOST_BRACKETS:
            raise WireError(f"the field {name!r} is nested more than {_MOST_BRACKETS} levels deep")
        parent = root
        for step in steps[:-1]:
            if not isinstance(parent.setdefault(step or "0", {}), dict):
                raise WireError(f"the field {key!r} lies inside one that is a plain value")
            parent = parent[step or "0"]
        decoded = [decode(text) for text in texts]
        if steps[-1]:
            parent[steps[-1]] = _unwrap_single(decoded)
        else:
            for text in decoded:
                parent[str(len(parent))] = text
    return root


def _convert_nested(nested: dict[str, Any], expected: ExpectedValue) -> Any:
    """Give nested texts their types. Brackets spell an array as an object with numbers for keys."""
    result: list[Any] = [nested]
    pending: list[tuple[Any, str | int, ExpectedValue]] = [(result, 0, expected)]
    while pending:
        holder, key, here = pending.pop()
        texts: str | list[Any] | dict[str, Any] = holder[key]
        if isinstance(texts, str) and here.types != {"array"}:
            holder[key] = here.convert(texts)
            continue
        if isinstance(texts, str):
            holder[key] = here.convert_items([texts])
            continue
        if isinstance(texts, dict):
            if "array" not in here.types or not all(name.isdecimal() for name in texts):
                pending += [(texts, name, here.member(name)) for name in texts]
                continue
            texts = list(texts.values())
            holder[key] = texts
        pending += [(texts, index, here.item(index)) for index in range(len(texts))]
    return result[0]
