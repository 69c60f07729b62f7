"""Confirms a verdict on a value with two validators: jsonschema-rs and jsonschema."""

import re
from typing import TYPE_CHECKING

from stipula.documents.json_types import JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.pool import Definition, Pool
from stipula.schema.validation import Validator
from stipula.stack import cached_property

if TYPE_CHECKING:
    from stipula.schema.second_validator import SecondValidator


class WitnessValidator:
    """Checks the values that the prover finds, so that a fault in it makes no false finding."""

    def __init__(self, pool: Pool, *, formats: bool = False) -> None:
        self._pool = pool
        self._formats = formats
        self._expected: dict[Definition, None] = {}
        self._first: Validator | None = None

    def expect(self, schema: Definition) -> None:
        """Announce a schema. Those that are announced before a question are compiled together."""
        if schema not in self._expected:
            self._expected[schema] = None
            self._first = None

    def confirms(self, schema: Definition, value: JsonValue, is_valid: bool) -> bool:
        """Tell whether both validators give the verdict `is_valid`."""
        self.expect(schema)
        if self._first is None:
            # One schema for all, so that a definition is compiled once and not once a subject.
            self._first = Validator(self._pool.gather(self._expected), formats=self._formats)
        try:
            if self._first.is_valid({schema.key: value}) is not is_valid:
                return False
            return self._second.accepts(schema, value) is is_valid
        except (OutOfBudget, RecursionError, ValueError, re.error):
            # jsonschema-rs refuses very deep values; jsonschema's `unevaluated*` uses `re`.
            return False

    @cached_property
    def _second(self) -> "SecondValidator":
        from stipula.schema.second_validator import SecondValidator  # slow to import

        return SecondValidator(self._pool, formats=self._formats)
