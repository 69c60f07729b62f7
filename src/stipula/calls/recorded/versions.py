"""The two versions of a contract, as recorded calls are judged against them."""

from collections.abc import Callable
from functools import cache

from stipula.calls.recorded.value_schemas import PartSchemas, unmasked
from stipula.compare.comparison import ComparisonContext
from stipula.compare.kinds.openapi.matching import pair_operations
from stipula.compare.kinds.openapi.subtypes import Subtypes
from stipula.compare.policy import Policy
from stipula.contract.http import Operation, operations_of
from stipula.contract.model import Contract, Subject
from stipula.documents.pointers import Json
from stipula.schema.linked import Schema
from stipula.schema.validation import Validator
from stipula.schema.values import valid_values

ValueTest = Callable[[Json], bool]


class ComparedVersions:
    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self.context = ComparisonContext(old, new, policy)
        self._partners = pair_operations(operations_of(old), operations_of(new))
        self._spelled_out = cache(Subtypes(old, new).spelled_out)
        self._parts = cache(PartSchemas.of)
        self._stand_in = cache(self._find_stand_in)

    def successor(self, subject: Subject) -> Subject | None:
        if isinstance(subject, Operation):
            return self._partners.get(subject)
        return self.context.new.subjects.get(subject.name)

    def input_schema(self, subject: Subject, name: str) -> Schema | None:
        """As the comparison reads it. None for a side that is absent, defective or an output."""
        side = subject.sides.get(name)
        if not (side and side.schema) or side.direction == "output":
            return None
        return self._spelled_out(side.schema) if isinstance(subject, Operation) else side.schema

    def validator(self, schema: Schema) -> Validator:
        return Validator(schema, formats=self.context.policy.formats == "assert")

    def test(self, schema: Schema | None) -> ValueTest:
        return self.validator(schema).quick_test() if schema else lambda value: True

    def unmasked(self, value: Json, old: Schema, new: Schema) -> Json:
        return unmasked(value, self._parts(old), self._parts(new), self._stand_in)

    def _find_stand_in(self, old: PartSchemas, new: PartSchemas) -> list[Json]:
        """The real value is unknown, so one that the new version rejects, if there is any."""
        if old.says_nothing:
            return []
        pool = self.context.pool
        answers = self.context.counterexamples(pool.add(old.schema), pool.add(new.schema))
        return [answer.found[0] for answer in answers if answer.found] or valid_values(
            old.schema, 1
        )
