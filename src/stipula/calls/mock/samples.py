"""Valid values to answer with. The same schema always gives the same one."""

from contextlib import suppress

from stipula.calls.recorded.stand_ins import fill_masks
from stipula.documents.json_types import JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.schema.values import NoValueError, PlausibleValues


def sample(schema: Schema, examples: tuple[JsonValue, ...] = ()) -> list[JsonValue]:
    """List the first valid example, or else a plausible value. The list is empty if none fits."""
    try:
        return [PlausibleValues().build(schema, examples=examples)]
    except NoValueError:
        return []


def without_masks(schema: Schema, value: JsonValue) -> JsonValue:
    """Give a recorded value, with valid parts in place of the masks that would make it invalid."""
    with suppress(OutOfBudget):
        if Validator(schema).is_valid(value):
            return value
    parts = SchemaCursor.of(schema)
    mended: JsonValue = fill_masks(value, parts, parts, lambda part, _: sample(part.schema))
    return mended
