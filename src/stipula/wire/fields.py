"""Reads what `serialising.styles` writes: the inverse of each style, guided by the schema."""

import re
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from urllib.parse import unquote_plus

from stipula.documents.limits import MAX_NESTING
from stipula.documents.pointers import Json
from stipula.serialising.forms import is_json_field
from stipula.serialising.styles import DELIMITERS, Encoding
from stipula.wire.texts import ExpectedValue, WireError, parse_json_text

Fields = Mapping[str, list[str]]
"""The texts of a query, of cookies or of a form by their names. Only the names are decoded."""

Decode = Callable[[str], str]

_BRACKETS = re.compile(r"\[([^\[\]]*)\]")


class Absent(Enum):
    """A value that was not sent, unlike one that is null."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


def decode_query(text: str) -> str:
    return unquote_plus(text, errors="surrogateescape")


def split_fields(text: str, separator: str = "&", decode: Decode = decode_query) -> Fields:
    fields: dict[str, list[str]] = {}
    for field in filter(None, text.split(separator)):
        name, _, value = field.partition("=")
        fields.setdefault(decode(name), []).append(value)
    return fields


def read_delimited(
    text: str, encoding: Encoding, expected: ExpectedValue, decode: Decode, comma: str = ","
) -> Json:
    """One text that holds a scalar, or all the parts of an array or an object."""
    readings = [expected.typed(decode(text))] if expected.may_be_scalar else []
    if "array" in expected.types or "object" in expected.types:
        delimiter = DELIMITERS.get(encoding.style or "", comma)
        # Many clients escape the commas between items too.
        splits = [[decode(part) for part in text.split(delimiter)], decode(text).split(delimiter)]
        for parts in splits[1:] if delimiter != comma or splits[0] == splits[1] else splits:
            if "array" in expected.types:
                readings += [[]] * (not text) + [expected.typed(parts)]
            if "object" in expected.types and (members := _members(parts, encoding)) is not None:
                readings.append(expected.typed(members))
    return expected.first_valid(readings or [decode(text)])


def _members(parts: list[str], encoding: Encoding) -> dict[str, str] | None:
    if parts == [""]:
        return {}
    if encoding.explode:
        is_paired = all("=" in part for part in parts)
        return dict(part.split("=", 1) for part in parts) if is_paired else None
    return None if len(parts) % 2 else dict(zip(parts[::2], parts[1::2], strict=True))


def read_field(
    name: str,
    fields: Fields,
    encoding: Encoding,
    expected: ExpectedValue,
    decode: Decode,
    others: Collection[str] = (),
) -> Json:
    """The value named `name`, or `ABSENT`. The fields in `others` belong to other values."""
    if encoding.style == "deepObject" and (nested := _nested(name, fields, decode)):
        return expected.typed(_with_arrays(nested, expected))
    if name not in fields or (encoding.explode and name in expected.names):
        if not encoding.explode or encoding.style == "deepObject" or "object" not in expected.types:
            return ABSENT
        members = {
            key: _read_repeated(texts, expected.member(key), decode)
            for key, texts in fields.items()
            if key in expected.names or (expected.is_free_form and _stem(key) not in others)
        }
        return members or ABSENT
    texts = fields[name]
    if is_json_field(encoding):
        return _read_json_field(name, [decode(text) for text in texts], expected)
    if encoding.style and not encoding.explode:
        values = [read_delimited(text, encoding, expected, decode) for text in texts]
        return values if values[1:] else values[0]
    return _read_repeated(texts, expected, decode)


def read_form(
    fields: Fields, encodings: Mapping[str, Encoding], expected: ExpectedValue, decode: Decode
) -> dict[str, Json]:
    value, taken = {}, set[str]()
    for name, encoding in encodings.items():
        member = expected.member(name)
        if (
            found := read_field(name, fields, encoding, member, decode, expected.names)
        ) is not ABSENT:
            value[name] = found
            is_spread = (
                encoding.explode and encoding.style != "deepObject" and isinstance(found, dict)
            )
            taken.update(found if is_spread else (key for key in fields if _stem(key) == name))
    for name in fields:
        if name not in value and name not in taken:
            value[name] = _read_repeated(fields[name], expected.member(name), decode)
    return value


def _read_repeated(texts: list[str], expected: ExpectedValue, decode: Decode) -> Json:
    items = [decode(text) for text in texts]
    if "array" not in expected.types:
        values = [expected.typed(item) for item in items]
        return values if values[1:] else values[0]
    alone = [expected.typed(items[0])] if len(items) == 1 and expected.types != {"array"} else []
    return expected.first_valid([expected.typed(items), *alone])


def _read_json_field(name: str, texts: list[str], expected: ExpectedValue) -> Json:
    try:
        values = [parse_json_text(text) for text in texts]
    except WireError as error:
        raise WireError(f"the field {name!r} cannot be read: {error}") from error
    is_item = expected.types == {"array"} and not isinstance(values[0], list)
    return values if values[1:] or is_item else values[0]


def _stem(key: str) -> str:
    return key.partition("[")[0]


def _nested(name: str, fields: Fields, decode: Decode) -> dict[str, Json]:
    root: dict[str, Json] = {}
    for key, texts in fields.items():
        steps = _BRACKETS.findall(key, len(name)) if key.startswith(f"{name}[") else []
        if len(steps) > MAX_NESTING:
            raise WireError(f"the field {name!r} is nested more than {MAX_NESTING} levels deep")
        for text in texts if steps else ():
            parent = root
            for step in steps[:-1]:
                if not isinstance(parent := parent.setdefault(step or "0", {}), dict):
                    raise WireError(f"the field {key!r} lies inside one that is a plain value")
            last = steps[-1] or str(len(parent))
            parent[last] = (
                [decode(one) for one in texts] if steps[-1] and texts[1:] else decode(text)
            )
            if steps[-1]:
                break
    return root


def _with_arrays(value: Json, expected: ExpectedValue) -> Json:
    """Brackets spell an array as they do an object whose keys are numbers."""
    if not isinstance(value, dict):
        return [value] if isinstance(value, str) and expected.types == {"array"} else value
    if "array" in expected.types and all(key.isdecimal() for key in value):
        return [_with_arrays(x, expected.item(index)) for index, x in enumerate(value.values())]
    return {key: _with_arrays(part, expected.member(key)) for key, part in value.items()}
