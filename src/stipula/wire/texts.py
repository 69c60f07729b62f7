"""Gives texts their JSON types. On the wire `5` and `"5"` are the same, so the schema decides."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from weakref import WeakKeyDictionary

from stipula.contract.model import Side
from stipula.documents.pointers import Json
from stipula.schema.applicators import in_place_subschemas
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.traversal import IN_PLACE_KEYWORDS
from stipula.schema.validation import Validator
from stipula.stack import cached_property, stack_safe

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,999})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_POSITIVE = IN_PLACE_KEYWORDS - {"not", "if"}
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", type(None): "null"}
_TYPES |= {list: "array", dict: "object"}
# Where no `type` is given, these show which is meant.
_HINTS = {
    **dict.fromkeys(("properties", "additionalProperties", "required"), "object"),
    **dict.fromkeys(("items", "prefixItems", "minItems", "maxItems"), "array"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), "number"),
}


class WireError(ValueError):
    """A message is not written as its operation says."""


def parse_json_text(text: str | bytes) -> Json:
    def refuse(token: str) -> None:
        raise ValueError(f"{token} is no JSON number")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise WireError(f"it is not JSON: {error}") from error


class ExpectedValue:
    """What a schema expects at one place of a value. Its parts are worked out when first needed."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._parts = in_place_subschemas(schema.root, schema.definitions, _POSITIVE)
        self._children: dict[str | int | None, ExpectedValue] = {}

    @cached_property
    def types(self) -> frozenset[str]:
        """Those that the schema mentions; `integer` counts as `number`."""
        found: set[str] = set()
        for part in self._parts:
            named = part.get("type", [])
            found.update([named] if isinstance(named, str) else named)
            values = [part["const"]] if "const" in part else part.get("enum", ())
            found.update(_TYPES[type(value)] for value in values)
        found = found or {_HINTS[key] for part in self._parts for key in part if key in _HINTS}
        return frozenset("number" if name == "integer" else name for name in found)

    @property
    def may_be_scalar(self) -> bool:
        return not self.types or bool(self.types - {"array", "object"})

    @cached_property
    def names(self) -> dict[str, None]:
        """The properties that it declares or requires."""
        listed = ([*part.get("properties", ()), *part.get("required", ())] for part in self._parts)
        return dict.fromkeys(name for names in listed for name in names)

    @cached_property
    def is_free_form(self) -> bool:
        """Whether it is an object that is meant to hold properties other than `names`."""
        rest = [
            part.get("additionalProperties", part.get("patternProperties")) for part in self._parts
        ]
        is_invited = any(one not in (None, False) for one in rest)
        return "object" in self.types and False not in rest and (is_invited or not self.names)

    @cached_property
    def is_binary(self) -> bool:
        """Whether it, or each of its items, is a file."""
        parts = [*self._parts, *(self.item(0)._parts if "array" in self.types else ())]
        return any("contentMediaType" in x and "contentEncoding" not in x for x in parts)

    def member(self, name: str) -> "ExpectedValue":
        if (key := name if name in self.names else None) not in self._children:
            found = [x["properties"][key] for x in self._parts if key in x.get("properties", ())]
            for part in () if found else self._parts:
                found += [
                    *part.get("patternProperties", {}).values(),
                    part.get("additionalProperties"),
                ]
            self._children[key] = self._any_of(found)
        return self._children[key]

    def item(self, index: int) -> "ExpectedValue":
        if (index := min(index, self._longest_prefix)) not in self._children:
            lists = ([*part.get("prefixItems", ()), part.get("items")] for part in self._parts)
            self._children[index] = self._any_of(one[min(index, len(one) - 1)] for one in lists)
        return self._children[index]

    @stack_safe
    def typed(self, texts: Json) -> Json:
        """A text, or lists and objects of texts, as a value. A text that fits no type stays one."""
        if isinstance(texts, list):
            return [self.item(index).typed(part) for index, part in enumerate(texts)]
        if isinstance(texts, dict):
            return {name: self.member(name).typed(part) for name, part in texts.items()}
        value = self._converted(texts)
        return (
            self.first_valid([value, texts])
            if value is not texts and "string" in self.types
            else value
        )

    def first_valid(self, readings: list[Json]) -> Json:
        """The first if none is valid, so that validation says what is wrong with it."""
        with suppress(OutOfBudget, ValueError):
            for reading in readings if len(readings) > 1 else ():
                if self._validator.is_valid(reading):
                    return reading
        return readings[0]

    def _converted(self, text: str) -> Json:
        types = self.types
        if "number" in types and (found := _NUMBER.fullmatch(text)):
            number = float(text) if found[1] or found[2] else int(text)
            return text if number in (math.inf, -math.inf) else number
        if "boolean" in types and text in ("true", "false"):
            return text == "true"
        if "null" in types and not text:
            return text if "string" in types and self.first_valid([text, None]) == "" else None
        if {"{": "object", "[": "array"}.get(text[:1]) in types:
            with suppress(WireError):
                return parse_json_text(text)
        return text

    def _any_of(self, schemas: Iterable[Json]) -> "ExpectedValue":
        branches = [schema for schema in schemas if isinstance(schema, dict)]
        return ExpectedValue(self._schema.at({"anyOf": branches} if branches else {}))

    @cached_property
    def _longest_prefix(self) -> int:
        return max((len(part.get("prefixItems", ())) for part in self._parts), default=0)

    @cached_property
    def _validator(self) -> Validator:
        return Validator(self._schema)


_expected: WeakKeyDictionary[Side, ExpectedValue] = WeakKeyDictionary()


def expected_of(side: Side) -> ExpectedValue:
    if (expected := _expected.get(side)) is None:
        expected = _expected[side] = ExpectedValue(side.schema or Schema({}))
    return expected
