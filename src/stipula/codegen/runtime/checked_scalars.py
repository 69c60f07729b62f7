"""Makes the core schemas that check a string, number, boolean or null while they build it.

Each accepts only what the source schema accepts. Where pydantic has no keyword that means the
same as the source's, the schema asks jsonschema-rs about that one value.
"""

import re
from collections.abc import Callable
from functools import partial
from math import ceil, floor
from typing import Any

from pydantic_core import CoreSchema
from pydantic_core import core_schema as core

from ...documents.json_types import JsonArray
from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.summaries import iterate_value_lists
from .annotations import Members, find_enums, find_natives, find_scalar_types
from .demands import Demands, find_demands
from .scalars import EXACT_IN_A_FLOAT, list_other_choices, list_string_choices, make_union, require

NEVER = require(lambda _: False, core.any_schema())

_LONGEST = 2**31  # pydantic takes no greater limit on a length
_BOOLEAN = core.bool_schema(strict=True)
_LOWER_BOUNDS = {"minimum": "ge", "exclusiveMinimum": "gt"}
_UPPER_BOUNDS = {"maximum": "le", "exclusiveMaximum": "lt"}
# Patterns that pydantic's engine reads as ECMA-262 does: letters and plain classes, repeated.
_PORTABLE = re.compile(
    r"\^?((\w|[-:/]|\\\.|\[(\w(-\w)?|[.:/])+-?\])([*+?]|\{\d{1,3}(,\d{0,3})?\})?){1,40}\$?",
    re.ASCII,
)


def accepts_all(compiled: CompiledSchemas, nodes: JsonArray, value: object) -> bool:
    return all(compiled.accepts(node, value) for node in nodes)


def find_least_length(demands: Demands, keyword: str) -> int | None:
    """Find the tightest value of `minLength` or `minItems`, or None if there is no limit."""
    least = max(demands.list_values(keyword), default=0)
    return int(min(least, _LONGEST)) or None


def find_greatest_length(demands: Demands, keyword: str) -> int | None:
    """Find the tightest value of `maxLength` or `maxItems`, or None if there is no limit."""
    most = min(demands.list_values(keyword), default=_LONGEST)
    if most >= _LONGEST:
        return None
    return int(most)


class CheckedScalars:
    """Makes the choices for the scalar members of one annotation, held to all of `nodes`."""

    def __init__(
        self, compiled: CompiledSchemas, members: Members, nodes: JsonArray, *, from_text: bool
    ) -> None:
        self._compiled = compiled
        self._members = members
        self._nodes = nodes
        self._from_text = from_text
        self._types = find_scalar_types(members)

    def takes(self, value: bool | None) -> bool:
        """Tell whether a boolean or null is valid. For the usual schemas it compiles nothing."""
        if type(value) not in self._types:
            return False
        demands = find_demands(self._compiled, self._nodes, type(value))
        if demands is None:
            return False
        return not demands.keywords or accepts_all(self._compiled, self._nodes, value)

    def make_boolean(self) -> CoreSchema | None:
        taken = [value for value in (True, False) if self.takes(value)]
        if not taken:
            return None
        if len(taken) == 1:
            return core.chain_schema([_BOOLEAN, core.literal_schema(taken)])
        return _BOOLEAN

    def make_string(self) -> CoreSchema | None:
        choices = list_string_choices(self._members)
        if not choices:
            return None
        demands = find_demands(self._compiled, self._nodes, str)
        if demands is None:
            return None

        unchecked = demands.keywords - {"minLength", "maxLength", "enum", "const"}
        # The schema of a native type asserts that type's format.
        own_formats = {native.format for native in find_natives(self._members)}
        if len(choices) == 1 and own_formats.issuperset(demands.list_values("format")):
            if demands.keywords == {"format"}:
                return choices[0]
            unchecked.discard("format")

        if demands.keywords & {"enum", "const"}:
            text = _make_listed_text(demands)
        else:
            pattern = _find_portable_pattern(demands)
            if pattern is not None:
                unchecked.discard("pattern")
            text = self._make_limited_text(demands, pattern)
        if unchecked:
            text = require(self._make_test(), text)

        stays_text = len(choices) == 1 and str in self._types
        if stays_text:
            return text
        return core.chain_schema([text, make_union(choices)])

    def make_number(self) -> CoreSchema | None:
        if find_enums(self._members, int):
            whole = require(self._make_test(), core.int_schema(strict=True))
            return core.chain_schema([whole, make_union(list_other_choices(self._members))])
        if not self._types & {int, float}:
            return None
        demands = find_demands(self._compiled, self._nodes, float)
        if demands is None:
            return None
        bounds = _find_bounds(demands)
        has_only_bounds = demands.keywords <= {*_LOWER_BOUNDS, *_UPPER_BOUNDS, "integer"}
        if has_only_bounds and self._are_exact(bounds):
            return self._make_bounded_number(demands, bounds)
        return require(self._make_test(), self._make_bounded_number(demands, {}))

    def _make_limited_text(self, demands: Demands, pattern: str | None) -> CoreSchema:
        least = find_least_length(demands, "minLength")
        if least is None and not self._from_text:
            least = 0  # With a limit, pydantic reads a Python string and finds unpaired surrogates.
        most = find_greatest_length(demands, "maxLength")
        return core.str_schema(strict=True, pattern=pattern, min_length=least, max_length=most)

    def _are_exact(self, bounds: dict[str, Any]) -> bool:
        """Tell whether pydantic compares numbers with these bounds without any rounding."""
        if float not in self._types and all(type(bound) is int for bound in bounds.values()):
            return True
        return all(abs(bound) < EXACT_IN_A_FLOAT for bound in bounds.values())

    def _make_bounded_number(self, demands: Demands, bounds: dict[str, Any]) -> CoreSchema:
        whole_bounds: dict[str, Any] = {}
        for name, bound in bounds.items():
            if name in ("ge", "lt"):
                whole_bounds[name] = ceil(bound)
            else:
                whole_bounds[name] = floor(bound)
        whole = core.int_schema(strict=True, **whole_bounds)
        if float not in self._types or "integer" in demands.keywords:
            return whole
        real = core.float_schema(strict=True, allow_inf_nan=False, **bounds)
        if self._from_text:
            return core.union_schema([real, whole])  # The smart union leaves an integer an `int`.
        # pydantic would take anything that has `__float__`.
        only_floats = core.chain_schema([core.is_instance_schema(float), real])
        return make_union([only_floats, whole])

    def _make_test(self) -> Callable[[Any], bool]:
        if len(self._nodes) == 1:
            return self._compiled.validator(self._nodes[0]).is_valid
        return partial(accepts_all, self._compiled, self._nodes)


def _make_listed_text(demands: Demands) -> CoreSchema:
    """Make a schema of the strings that every `enum` and `const` lists, and that fit in length."""
    listed: list[set[str]] = []
    for part in demands.parts:
        for values in iterate_value_lists(part):
            listed.append({value for value in values if isinstance(value, str)})
    least = max(demands.list_values("minLength"), default=0)
    most = min(demands.list_values("maxLength"), default=_LONGEST)
    texts = [text for text in set.intersection(*listed) if least <= len(text) <= most]
    if not texts:
        return NEVER
    return core.literal_schema(texts)


def _find_portable_pattern(demands: Demands) -> str | None:
    patterns: list[str] = demands.list_values("pattern")
    if len(patterns) == 1 and _PORTABLE.fullmatch(patterns[0]):
        return patterns[0]
    return None


def _find_bounds(demands: Demands) -> dict[str, Any]:
    """Find the tightest bound of each sort, by pydantic's name for it."""
    bounds = {}
    for keyword, name in _LOWER_BOUNDS.items():
        if keyword in demands.keywords:
            bounds[name] = max(demands.list_values(keyword))
    for keyword, name in _UPPER_BOUNDS.items():
        if keyword in demands.keywords:
            bounds[name] = min(demands.list_values(keyword))
    return bounds
