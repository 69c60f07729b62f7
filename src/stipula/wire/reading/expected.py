"""Gives texts their JSON types. On the wire `5` and `"5"` are the same, so the schema decides."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...schema.explaining.cursor import Cursor
from ...schema.explaining.definitions import Definitions
from .values import WireError, parse_json_text

MakeTest = Callable[[Any], Callable[[Any], bool]]
"""Takes a subschema, and returns a function that tells whether a value fits it."""

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,999})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_TYPE_NAMES: dict[type, str] = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    type(None): "null",
    list: "array",
    dict: "object",
}
# Where no `type` is given, these keywords show which one is meant.
_HINTS = {
    "object": ("properties", "additionalProperties", "required"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
_OPENINGS = {"{": "object", "[": "array"}


class ExpectedValue:
    """What a schema expects at one place of a value.

    It looks into every branch of a union, so it says what may stand there, and not what must.
    """

    def __init__(
        self,
        node: Any,
        definitions: Definitions,
        make_test: MakeTest,
        read_float: Callable[[str], float] = float,
    ) -> None:
        self._node = node
        self._make_test = make_test
        self._read_float = read_float
        self._test: Callable[[Any], bool] | None = None
        self._cursor = Cursor(definitions, [node])
        self._parts = self._cursor.nodes
        self._children: dict[Cursor, ExpectedValue] = {}
        self.types = _find_types(self._parts)
        """The types that the schema mentions. `integer` counts as `number`."""
        self.may_be_scalar = not self.types or bool(self.types - {"array", "object"})
        self.names: dict[str, None] = {}
        """The properties that it declares or requires, in their order."""
        self.required: dict[str, None] = {}
        """The properties that some branch requires."""
        for part in self._parts:
            self.names.update(dict.fromkeys(part.get("properties", ())))
            self.names.update(dict.fromkeys(part.get("required", ())))
            self.required.update(dict.fromkeys(part.get("required", ())))

    @classmethod
    def anything(cls) -> "ExpectedValue":
        return cls({}, Definitions({}), lambda node: lambda value: True)

    @property
    def is_free_form(self) -> bool:
        """Whether it is an object that is meant to hold properties other than `names`."""
        if "object" not in self.types:
            return False
        is_invited = not self.names
        for part in self._parts:
            others = part.get("additionalProperties", part.get("patternProperties"))
            if others is False:
                return False
            if others is not None:
                is_invited = True
        return is_invited

    @property
    def is_binary(self) -> bool:
        """Whether it, or each of its items, is a file."""
        parts = self._parts
        if "array" in self.types:
            parts = parts + self.item(0)._parts
        return any("contentMediaType" in part and "contentEncoding" not in part for part in parts)

    def list_choices(self) -> list[Any]:
        """List the values of its enums and constants."""
        choices: list[Any] = []
        for part in self._parts:
            choices += _list_values(part)
        return choices

    def member(self, name: str) -> "ExpectedValue":
        return self._expect(self._cursor.child(name))

    def item(self, index: int) -> "ExpectedValue":
        return self._expect(self._cursor.child(index))

    def convert(self, text: str) -> Any:
        """Return the value that `text` spells. A text that fits no expected type stays a text."""
        value = self._parse(text)
        if value is not text and "string" in self.types:
            return self.first_valid([value, text])
        return value

    def convert_items(self, texts: list[str]) -> list[Any]:
        return [self.item(index).convert(text) for index, text in enumerate(texts)]

    def convert_members(self, texts: dict[str, str]) -> dict[str, Any]:
        return {name: self.member(name).convert(text) for name, text in texts.items()}

    def accepts(self, value: Any) -> bool:
        if self._test is None:
            self._test = self._make_test(self._node)
        try:
            return self._test(value)
        except ValueError:  # It holds half of a character, which no schema accepts.
            return False

    def first_valid(self, readings: list[Any]) -> Any:
        """Choose among the readings of a text. If none is valid, checking will fault the first."""
        if len(readings) > 1:
            for reading in readings:
                if self.accepts(reading):
                    return reading
        return readings[0]

    def _parse(self, text: str) -> Any:
        """Read a text as the first expected type that it spells, or else return the same object."""
        types = self.types
        if "number" in types:
            number = _parse_number(text, self._read_float)
            if number is not None:
                return number
        if "boolean" in types and text in ("true", "false"):
            return text == "true"
        if "null" in types and not text:
            if "string" in types:
                return self.first_valid([text, None])
            return None
        if _OPENINGS.get(text[:1]) in types:
            with suppress(WireError):
                return parse_json_text(text)
        return text

    def _expect(self, cursor: Cursor) -> "ExpectedValue":
        """Return what is expected at a place further in, which is worked out only once."""
        if cursor not in self._children:
            # `true` and `false` say nothing about a type.
            branches = [root for root in cursor.roots if isinstance(root, dict)]
            node = {}
            if branches:
                node["anyOf"] = branches
            self._children[cursor] = ExpectedValue(
                node, cursor.definitions, self._make_test, self._read_float
            )
        return self._children[cursor]


def _list_values(part: dict[str, Any]) -> list[object]:
    if "const" in part:
        return [part["const"]]
    return list(part.get("enum", ()))


def _find_types(parts: list[dict[str, Any]]) -> frozenset[str]:
    found: set[str] = set()
    for part in parts:
        named: str | list[str] = part.get("type", [])
        found.update([named] if isinstance(named, str) else named)
        found.update(_TYPE_NAMES[type(value)] for value in _list_values(part))
    if "integer" in found:
        found.remove("integer")
        found.add("number")
    if not found:
        for name, keywords in _HINTS.items():
            if any(not part.keys().isdisjoint(keywords) for part in parts):
                found.add(name)
    return frozenset(found)


def _parse_number(text: str, read_float: Callable[[str], float]) -> int | float | None:
    spelled = _NUMBER.fullmatch(text)
    if spelled is None:
        return None
    fraction, exponent = spelled.groups()
    if not fraction and not exponent:
        return int(text)
    number = read_float(text)
    return number if math.isfinite(number) else None
