"""Valid values to answer with. The same schema always gives the same one."""

from contextlib import suppress

from stipula.calls.recorded.value_schemas import PartSchemas, unmasked
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.schema.values import valid_values
from stipula.stack import stack_safe

_DEEPEST = 4
_MOST_PARTS = 300


@stack_safe
def sample(schema: Schema, examples: tuple[Json, ...] = ()) -> list[Json]:
    """The first valid example, or else a value with as many of its parts as fit. Empty if none."""
    valid = [value for value in examples if _fits(Validator(schema), value)]
    return valid[:1] or _Sampler().value(PartSchemas.of(schema), 0)


def without_masks(schema: Schema, value: Json) -> Json:
    """A recorded value. Where a mask would make it invalid, valid parts take their place."""
    if _fits(Validator(schema), value):
        return value
    parts = PartSchemas.of(schema)
    return unmasked(value, parts, parts, lambda part, _: sample(part.schema))


class _Sampler:
    """Starts from the prover's smallest value, and keeps each addition that leaves it valid."""

    def __init__(self) -> None:
        self._parts_left = _MOST_PARTS

    def value(self, parts: PartSchemas, depth: int, name: str = "") -> list[Json]:
        self._parts_left -= 1
        validator = Validator(parts.schema)
        for given in parts.examples:
            if _fits(validator, given):
                return [given]
        found = valid_values(parts.schema, 1)
        if not found or depth == _DEEPEST:
            return found
        (value,) = found
        if value is None:  # a null shows a reader nothing
            value = next(iter(valid_values(parts.schema.at(_not_null(parts.schema.root)), 1)), None)
        if value in ("", "a") and name and _fits(validator, name):  # the prover's plainest strings
            value = name
        steps: list[str | int] = [*parts.names] if isinstance(value, dict) else []
        for step in [0] if isinstance(value, list) else steps:
            child = parts.child(step)
            if self._parts_left > 0 and not child.says_nothing:
                for part in self.value(child, depth + 1, step if isinstance(step, str) else name):
                    fuller = [part, *value[1:]] if step == 0 else {**value, step: part}
                    value = fuller if _fits(validator, fuller) else value
        return [value]


def _not_null(node: Json) -> Json:
    return {"allOf": [node], "not": {"type": "null"}}


def _fits(validator: Validator, value: Json) -> bool:
    with suppress(OutOfBudget):
        return validator.is_valid(value)
    return False
