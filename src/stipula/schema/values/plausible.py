"""Valid values that look like real data. The same schema always gives the same value."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from stipula.documents.equality import copy_json
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.linked import Schema
from stipula.schema.values.numbers import tidy_number
from stipula.schema.values.paths import leaves_of, with_part
from stipula.schema.values.solving import LONGEST_VALUE, NoValueError, ValueFinder
from stipula.schema.values.variants import Variant, variants_of
from stipula.schema.values.vocabulary import (
    is_id,
    is_supply,
    suggest_numbers,
    suggest_texts,
    texts_shown_in,
)

FREE_NAME = "key"
"""The name of the one entry that a map gets."""

_MOST_PARTS = 400
_MOST_VARIANTS_TRIED = 6
_ITEMS_AT_DEPTH = (3, 3, 2, 2)
_DEEPEST_OPTIONAL = 5
_DEEPEST = 12
"""Below this the solver builds the value, so that the recursion here stays shallow."""


@dataclass(frozen=True)
class Position:
    """Where in a value a part is being built."""

    name: str = ""
    ordinal: int = 0
    """Which item of the nearest list this is, so that items differ."""
    depth: int = 0
    enclosing: frozenset[int] = frozenset()
    """The ids of the `properties` of the objects around it, which show a recursion."""


class PlausibleValues:
    """Builds values from examples and defaults, and else from formats and property names.

    The solver checks each part, and supplies those that nothing else fits. Keep one object for a
    whole document, since it compiles each definition once. It belongs to one thread at a time.
    """

    def __init__(self) -> None:
        self.finder = ValueFinder()

    def build(
        self,
        schema: Schema,
        *,
        name: str = "",
        examples: Iterable[JsonValue] = (),
        optional: bool = True,
    ) -> JsonValue:
        """Give a valid value, or raise `NoValueError`.

        The first valid one of `examples` wins. `name` is that of the parameter or property.
        Without `optional`, the value has only its required parts.
        """
        value: JsonValue = copy_json(self._choose(schema, name, examples, optional))
        return value

    def _choose(
        self, schema: Schema, name: str, examples: Iterable[JsonValue], optional: bool
    ) -> JsonValue:
        for example in examples:
            if not self.finder.breaks(schema, [schema.root], example, formats=False):
                return example
        # Optional parts go as deep as the size allows, so that no property crowds out the others.
        depths = [0]
        if optional:
            depths = list(range(_DEEPEST_OPTIONAL, -1, -1))
        for optional_depth in depths:
            builder = Builder(self.finder, schema, optional_depth)
            with suppress(_TooLargeError):
                return builder.build([schema.root], Position(name))
        raise NoValueError


class _TooLargeError(Exception):
    """The optional parts have made the value too large to read."""


class Builder:
    """Builds values of one schema, with optional parts down to `optional_depth`.

    It counts the parts that it builds, and leaves the rest to the solver once they are too many.
    """

    def __init__(self, finder: ValueFinder, schema: Schema, optional_depth: int = 0) -> None:
        self.finder = finder
        self.schema = schema
        self._optional_depth = optional_depth
        self._parts = 0

    def fits(self, variant: Variant, value: JsonValue) -> bool:
        return self.finder.fits(self.schema, variant.conditions, value)

    def build(self, roots: Sequence[JsonValue], position: Position) -> JsonValue:
        """Give a value that fits all `roots`, in the first variant that has one."""
        self._parts += 1
        if self._parts > _MOST_PARTS and self._optional_depth:
            raise _TooLargeError
        if position.depth < _DEEPEST and self._parts <= _MOST_PARTS * 4:
            for variant in islice(variants_of(self.schema, roots), _MOST_VARIANTS_TRIED):
                is_far_down = variant.type == "object" and position.depth > self._optional_depth + 1
                if is_far_down and self.finder.fits(self.schema, roots, None):
                    return None
                with suppress(NoValueError):
                    return self.build_variant(variant, position)
        return self.finder.find(self.schema, roots)

    def build_variant(self, variant: Variant, position: Position) -> JsonValue:
        for candidate in self._candidates(variant, position):
            if self.fits(variant, candidate):
                return candidate
        if variant.type == "object":
            return self._build_object(variant, position)
        if variant.type == "array":
            least = max(variant.all_of("minItems"), default=0)
            return self.build_array(
                variant, position, max(int(least), self._choose_length(position))
            )
        return self.finder.find(self.schema, variant.conditions)

    def _candidates(self, variant: Variant, position: Position) -> Iterator[JsonValue]:
        ordinal = position.ordinal
        # An empty default is valid, but shows a reader nothing.
        examples = [each for each in variant.examples if each not in (None, "", [], {})]
        if is_supply(position.name):
            examples = [each for each in examples if each != 0]
        is_container = variant.type in ("object", "array")
        if variant.type == "object" and not self._optional_depth:
            examples = [_keep_only(each, variant.required) for each in examples]
        if is_container or is_id(position.name):
            yield from examples[ordinal:]
        else:
            yield from _rotate(examples, ordinal)
        if variant.members is not None:
            yield from _rotate(variant.members, ordinal)
        elif variant.type == "string":
            yield from _texts(variant, position)
        elif variant.type in ("number", "integer"):
            yield from _numbers(variant, position)
        elif variant.type == "boolean":
            yield ordinal % 2 == 0

    def _choose_length(self, position: Position) -> int:
        if self._optional_depth == 0:
            return 1  # An empty list would be the smallest, but servers often refuse one.
        if position.depth >= self._optional_depth:
            return 0
        if position.depth < len(_ITEMS_AT_DEPTH):
            return _ITEMS_AT_DEPTH[position.depth]
        return 1

    def build_array(self, variant: Variant, position: Position, length: int) -> JsonValue:
        """Give a valid list with `length` items, or with as many of them as it can have."""
        length = max([length, *map(len, variant.all_of("prefixItems"))])
        length = int(min([length, _MOST_PARTS, *variant.all_of("maxItems")]))
        items: JsonArray = []
        with suppress(NoValueError):
            for index in range(length):
                inner = replace(
                    position, ordinal=position.ordinal + index, depth=position.depth + 1
                )
                roots = variant.nodes_at(index)
                if self._repeats_enclosing_object(roots, inner):
                    break
                item = self.build(roots, inner)
                if item in items and True in variant.all_of("uniqueItems"):
                    item = self._find_unlike(roots, item, items)
                items.append(item)
        for end in range(len(items), -1, -1):
            if self.fits(variant, items[:end]):
                return items[:end]
        return self.finder.find(self.schema, variant.conditions)

    def _find_unlike(
        self, roots: Sequence[JsonValue], item: JsonValue, taken: JsonArray
    ) -> JsonValue:
        """Vary an item that a list has already, since there are only a few usual values."""
        for leaf in leaves_of(item):
            for varied in _vary(leaf.value, len(taken)):
                candidate: JsonValue = with_part(item, leaf.path, varied)
                if candidate not in taken and self.finder.fits(self.schema, roots, candidate):
                    return candidate
        return self.finder.find(self.schema, [*roots, {"not": {"enum": taken}}])

    def _build_object(self, variant: Variant, position: Position) -> JsonValue:
        own = {id(properties) for properties in variant.all_of("properties")}
        if own and own <= position.enclosing and position.depth > self._optional_depth:
            # Another variant, such as null, ends the recursion sooner.
            raise NoValueError
        inner = replace(position, depth=position.depth + 1, enclosing=position.enclosing | own)
        required = variant.required
        has_optional_parts = position.depth < self._optional_depth
        members: JsonObject = {}
        for name in variant.names or _free_names(variant):
            roots = variant.nodes_at(name)
            here = replace(inner, name=name)
            if name in required:
                members[name] = self.build(roots, here)
            elif has_optional_parts and not self._repeats_enclosing_object(roots, here):
                with suppress(NoValueError):
                    members[name] = self.build(roots, here)
        if self.fits(variant, members):
            return members
        return self._add_what_fits(variant, members)

    def _repeats_enclosing_object(self, roots: Sequence[JsonValue], position: Position) -> bool:
        if not position.enclosing:
            return False
        for variant in islice(variants_of(self.schema, roots), 1):
            own = {id(properties) for properties in variant.all_of("properties")}
            return bool(own) and own <= position.enclosing
        return False

    def _add_what_fits(self, variant: Variant, members: JsonObject) -> JsonValue:
        """Start from the solver's object, for a schema whose properties depend on each other."""
        value = self.finder.find(self.schema, variant.conditions)
        assert isinstance(value, dict)
        for name in variant.names:
            candidate = dict(value)
            if name in members:
                candidate[name] = members[name]
            elif name in value:
                with suppress(NoValueError):
                    deepest = Position(name, depth=_DEEPEST - 1)
                    candidate[name] = self.build(variant.nodes_at(name), deepest)
            if self.fits(variant, candidate):
                value = candidate
        return value


def _keep_only(example: JsonValue, names: list[str]) -> JsonValue:
    if not isinstance(example, dict):
        return example
    return {name: member for name, member in example.items() if name in names}


def _free_names(variant: Variant) -> list[str]:
    is_map = any(isinstance(node, dict) and node for node in variant.nodes_at(FREE_NAME))
    if is_map:
        return [FREE_NAME]
    return []


def _rotate(values: JsonArray, ordinal: int) -> JsonArray:
    start = ordinal % max(len(values), 1)
    return values[start:] + values[:start]


def _texts(variant: Variant, position: Position) -> Iterator[str]:
    text_format = str(variant.first("format", ""))
    if not text_format and not position.ordinal:
        yield from texts_shown_in(str(variant.first("description", "")))
    texts = suggest_texts(position.name, text_format, position.ordinal)
    yield from texts
    shortest = int(max(variant.all_of("minLength"), default=0))
    longest = int(min(variant.all_of("maxLength"), default=LONGEST_VALUE))
    if shortest > _MOST_PARTS:
        return
    for text in texts:
        # Patterns often ask for one letter case, or allow no spaces.
        plain = "".join(filter(str.isalnum, text))
        for spelling in (text, text.lower(), plain.lower(), plain.upper()):
            padded = spelling.ljust(shortest, spelling[-1])
            yield padded[:longest].rstrip()


def _vary(value: JsonValue, number: int) -> Iterator[JsonValue]:
    """Yield values like this one, of which some may keep to its format."""
    if isinstance(value, str):
        digits = str(number)
        start, at, end = value.partition("@")
        yield start + digits + at + end
        yield value[: -len(digits)] + digits
        if value[:4].isdigit():
            yield str(int(value[:4]) + number) + value[4:]  # It may be a year.
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield value + number


def _numbers(variant: Variant, position: Position) -> Iterator[float]:
    for number in suggest_numbers(position.name, position.ordinal):
        if variant.type == "number":
            yield number
        yield math.ceil(number)
    for lowest in variant.all_of("minimum"):
        yield tidy_number(lowest) + position.ordinal
