"""Finds valid values to answer with. The same schema always gives the same one."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

from stipula.calls.recorded.stand_ins import fill_masks
from stipula.contract.model import Side
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.schema.values import NoValueError, PlausibleValues
from stipula.schema.values.variants import variants_of

_MOST_VARIANTS = 50


class Sample(NamedTuple):
    """A valid value, which is shared by all who ask for it and so is never changed."""

    value: JsonValue
    is_example: bool
    """Whether the contract shows this very value."""


class Samples:
    """Builds and checks the values of one contract, and remembers what is costly."""

    def __init__(self) -> None:
        self._values = PlausibleValues()
        self._of_sides: dict[Side, Sample | None] = {}
        self.validator = cache(Validator)
        self.build = cache(self._build)
        self.cursor = cache(_open_cursor)
        self.list_variants = cache(_list_variants)

    def prepare(self, sides: Iterable[Side]) -> None:
        """Compile the definitions that these sides share, so that no request has to wait for it."""
        for side in sides:
            schema = side.readable_schema
            # Any question makes the finder compile the schema.
            self._values.finder.fits(schema, [schema.root], None)

    def find(self, side: Side, examples: Iterable[JsonValue] = (), name: str = "") -> Sample | None:
        """Give the first valid example, or else a plausible value, or None if nothing fits."""
        if side not in self._of_sides:
            self._of_sides[side] = self._find(side, examples, name)
        return self._of_sides[side]

    def read_example(self, side: Side, example: JsonValue) -> Sample | None:
        """Give an example if it is valid. Documents often write one as the text of its JSON."""
        readings = [example]
        if isinstance(example, str):
            with suppress(ValueError, RecursionError):
                readings.append(json.loads(example))
        for reading in readings:
            if self.fits(side.readable_schema, reading):
                return Sample(reading, is_example=True)
        return None

    def fits(self, schema: Schema, value: JsonValue) -> bool:
        try:
            return self.validator(schema).is_valid(value)
        except (OutOfBudget, ValueError):
            # The second stands for text with a stray byte, which no schema can judge.
            return False

    def unmask(self, side: Side, value: JsonValue) -> JsonValue:
        """Give a recorded value, with valid parts in place of the masks that make it invalid."""
        if self.fits(side.readable_schema, value):
            return value
        cursor = self.cursor(side)
        mended: JsonValue = fill_masks(value, cursor, cursor, self._list_stand_ins)
        return mended

    def _list_stand_ins(self, part: SchemaCursor, other: SchemaCursor) -> list[JsonValue]:
        sample = self.build(part.schema, "")
        if sample is None:
            return []
        return [sample.value]

    def _find(self, side: Side, examples: Iterable[JsonValue], name: str) -> Sample | None:
        for example in examples:
            sample = self.read_example(side, example)
            if sample:
                return sample
        sample = self.build(side.readable_schema, name)
        if sample and is_shown(self.cursor(side), sample.value):
            return sample._replace(is_example=True)
        return sample

    def _build(self, schema: Schema, name: str) -> Sample | None:
        try:
            return Sample(self._values.build(schema, name=name), is_example=False)
        except NoValueError:
            return None


def is_shown(cursor: SchemaCursor, value: JsonValue) -> bool:
    """Tell whether a value is one of its schema's own examples."""
    for node in cursor.nodes:
        if any(same_json(example, value) for example in node.get("examples", ())):
            return True
    return False


def _open_cursor(side: Side) -> SchemaCursor:
    return SchemaCursor.of(side.readable_schema)


def _list_variants(cursor: SchemaCursor) -> list[Sequence[JsonObject]]:
    """List the forms that an object may take, each as all the subschemas that describe it."""
    variants = islice(variants_of(cursor.schema, [cursor.schema.root]), _MOST_VARIANTS)
    return [variant.nodes for variant in variants if variant.type == "object"]
