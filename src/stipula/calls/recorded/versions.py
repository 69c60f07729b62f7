"""Holds the two versions of a contract, for recorded calls to be judged against."""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

from stipula.calls.recorded.stand_ins import fill_masks, list_steps
from stipula.compare.contracts import create_context
from stipula.compare.kinds.openapi.operation_pairing import pair_operations
from stipula.compare.kinds.openapi.subtypes import Subtypes
from stipula.compare.policy import Policy
from stipula.contract.http import Operation, operations_of
from stipula.contract.model import Contract, Subject
from stipula.documents.json_types import JsonValue
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import Schema
from stipula.schema.traversal import descendants
from stipula.schema.validation import Validator
from stipula.schema.values import NoValueError, PlausibleValues
from stipula.secrets.masking import MASK

ValueTest = Callable[[JsonValue], bool]


class ComparedVersions:
    """Finds the counterparts of the old version's subjects and inputs, and tests values on both."""

    def __init__(self, old: Contract, new: Contract, policy: Policy) -> None:
        self.context = create_context(old, new, policy)
        self._partners = pair_operations(operations_of(old), operations_of(new))
        self._spelled_out = cache(Subtypes(old, new).spell_out)
        self._cursor = cache(SchemaCursor.of)
        self._stand_in = cache(self._find_stand_in)
        self._takes_null = cache(lambda cursor: self.validator(cursor.schema).is_valid(None))

    def successor(self, subject: Subject) -> Subject | None:
        """Return what a subject of the old version has become, or None if it is gone."""
        if isinstance(subject, Operation):
            return self._partners.get(subject)
        return self.context.new.subjects.get(subject.name)

    def input_schema(self, subject: Subject | None, name: str) -> Schema | None:
        """Return the schema of an input, or None if the side is absent, defective or an output."""
        side = subject.sides.get(name) if subject else None
        if side is None or side.schema is None or side.direction == "output":
            return None
        if isinstance(subject, Operation):
            return self._spelled_out(side.schema)
        return side.schema

    def validator(self, schema: Schema) -> Validator:
        return Validator(schema, formats=self.context.policy.formats == "assert")

    def make_test(self, schema: Schema | None) -> ValueTest:
        """Return a quick test of whether a schema accepts a value. No schema accepts all."""
        if schema is None:
            return lambda value: True
        return self.validator(schema).quick_test()

    def make_format_test(self, old: Schema | None, new: Schema) -> ValueTest | None:
        """Return a test of whether a value fits the old formats, but not the new ones.

        It is for the default policy, under which the other tests do not assert formats.
        """
        if self.context.policy.formats is not None or not _has_formats(new):
            return None
        fitted = Validator(old or Schema(True), formats=True).quick_test()
        fits = Validator(new, formats=True).quick_test()
        return lambda value: not fits(value) and fitted(value)

    def fill_masks(self, value: JsonValue, old: Schema, new: Schema) -> JsonValue:
        """Put the worst that could have been there in place of each masked part."""
        filled: JsonValue = fill_masks(value, self._cursor(old), self._cursor(new), self._stand_in)
        return filled

    def mend(self, value: JsonValue, old: Schema, new: Schema) -> JsonValue:
        """Bring a value that the server took, although `old` rejects it, closer to that schema.

        A null that stands for "not given" is left out. For any other scalar we do not know what
        the server made of it, so it is treated as if it had been masked.
        """
        root = [copy.deepcopy(value)]
        self._drop_nulls(root[0], self._cursor(old), self._cursor(new))
        for violation in self.validator(old).errors(root[0]):
            *way, last = (0, *violation.path)
            holder: Any = root
            for step in way:
                holder = holder[step]
            if last in list_steps(holder) and not isinstance(holder[last], dict | list):
                holder[last] = MASK
        return self.fill_masks(root[0], old, new)

    def _drop_nulls(self, value: JsonValue, old: SchemaCursor, new: SchemaCursor) -> None:
        pending = [(value, old, new)]
        while pending:
            part, old, new = pending.pop()
            if not isinstance(part, dict | list):
                continue
            container: Any = part
            for step in list_steps(part):
                if container[step] is not None:
                    pending.append((container[step], old.child(step), new.child(step)))
                # A null under a name that the new version lacks is a use of that name.
                elif step in new.names and not self._takes_null(old.child(step)):
                    del container[step]

    def _find_stand_in(self, old: SchemaCursor, new: SchemaCursor) -> list[JsonValue]:
        """Choose a value for a masked part.

        The real one is unknown, so this takes one that only the new version rejects, if there is
        any.
        """
        if not old.nodes:
            return []
        pool = self.context.pool
        for answer in self.context.find_counterexamples(pool.add(old.schema), pool.add(new.schema)):
            if answer.found:
                return [answer.found[0]]
        try:
            return [PlausibleValues().build(old.schema, optional=False)]
        except NoValueError:
            return []


def _has_formats(schema: Schema) -> bool:
    roots = [schema.root, *(schema.definitions[name] for name in schema.reachable())]
    return any("format" in node for root in roots for _, node in descendants(root))
