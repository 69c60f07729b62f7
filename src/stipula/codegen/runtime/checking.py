"""Checks a value with jsonschema-rs and then builds it.

This is the slower of the two ways in. It has the last word on every value, and it gives the errors.
"""

from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from ...documents.json_types import JsonValue
from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import walk_nodes
from ...schema.explaining.violations import Violation, find_violations
from .annotations import Members, list_members
from .building import Builders, Purpose
from .lazy import lazy
from .novelties import excuse_misfits, excuse_new_keys, find_concerned, mark_new_values
from .tolerance import Novelty, drop_novelties, find_tolerantly
from .unknown import Excuse
from .unsent import drop_unsent
from .values import Destination, JsonCopier, NotJsonError

_PYDANTIC_ERRORS = {
    "required": "missing",
    "additionalProperties": "extra_forbidden",
    "unevaluatedProperties": "extra_forbidden",
}


class Passing(Enum):
    """Which violations a check lets pass."""

    NONE = auto()
    EXCUSED = auto()
    """Those that a tolerant or lenient reader let pass before, in the same parts of the value."""
    NOVELTIES = auto()
    ALL = auto()


class CopiedValue(NamedTuple):
    """A caller's value as JSON, in copies that are ours to change."""

    plain: Any
    with_objects: Any
    """The same, but for the nested instances that were given, which it holds as they are."""
    excuses: set[Excuse]


class CheckedValue(NamedTuple):
    """A value that has passed a check, with the violations that were let pass."""

    plain: Any
    with_objects: Any
    novelties: list[Novelty]
    misfits: list[Violation]


class TypeChecker:
    """Checks and builds the values of one class or alias, by its source schema."""

    def __init__(self, title: str, builders: Builders) -> None:
        self.title = title
        self.builders = builders

    @lazy
    def compiled(self) -> CompiledSchemas:
        return self.builders.declarations.compiled

    @lazy
    def node(self) -> JsonValue:
        return self.builders.declarations.get_schema(self.title)

    @lazy
    def undirected_node(self) -> JsonValue:
        """The schema with the `readOnly` or `writeOnly` properties that `node` lacks, or None."""
        return self.builders.declarations.document["undirected"].get(self.title)

    @lazy
    def members(self) -> Members:
        return list_members(self.builders.declarations.load_type(self.title))

    @lazy
    def has_decimals(self) -> bool:
        """Whether some number in a value of this type may be a `Decimal`."""
        if not self.builders.declarations.is_native:
            return False
        used = self.compiled.definitions.used_by(self.node)
        for node in walk_nodes({"allOf": [self.node, *used.values()]}):
            if node.get("format") == "decimal" and node.get("type") != "string":
                return True
        return False

    def check(self, value: Any, passing: Passing) -> CheckedValue:
        """Raise `ValidationError` if the value has any violation that is not `passing`."""
        return self._judge(self._copy(value), passing)

    def check_for_sending(self, value: Any, passing: Passing) -> CheckedValue:
        """Work as `check` does, once the properties that are not sent this way are dropped."""
        destination = self.undirected_node or self.node
        copier = JsonCopier(Destination(self.compiled.definitions, destination, self.has_decimals))
        plain = self._run_copier(copier, value)
        if self.undirected_node is not None:
            drop_unsent(plain, self.compiled.definitions, self.node, self.undirected_node)
        return self._judge(CopiedValue(plain, plain, copier.excuses), passing)

    def build(self, checked: CheckedValue, instance: Any = None) -> Any:
        """Make the Python value. If `instance` is given, it is filled and returned."""
        purpose = Purpose.BUILD
        if checked.misfits:
            purpose = Purpose.BUILD_LENIENTLY
        elif checked.novelties:
            purpose = Purpose.BUILD_TOLERANTLY

        if checked.with_objects is not checked.plain:
            # Nested instances are kept, unless one stands where another class belongs.
            with suppress(ValidationError):
                return self._build_from(checked.with_objects, checked, purpose, instance)
        if purpose is Purpose.BUILD_TOLERANTLY:
            # Where a key is new to one subschema, another may have given it a type that it lacks.
            with suppress(ValidationError):
                return self._build_from(checked.plain, checked, purpose, instance)
            purpose = Purpose.BUILD_LENIENTLY
        return self._build_from(checked.plain, checked, purpose, instance)

    def find_unexcused(self, instance: BaseModel) -> list[Violation]:
        """List the violations for which a dump of an instance of this type would fail."""
        copied = self._copy(instance)
        violations = find_tolerantly(self.compiled, self.node, copied.plain)
        return [each for each in violations if not _passes(each, Passing.EXCUSED, copied.excuses)]

    def _copy(self, value: Any) -> CopiedValue:
        destination = Destination(self.compiled.definitions, self.node, self.has_decimals)
        copier = JsonCopier(destination, keeps_objects=True)
        with_objects = self._run_copier(copier, value)
        if not copier.has_objects:
            return CopiedValue(with_objects, with_objects, copier.excuses)
        copier = JsonCopier(destination)
        plain = self._run_copier(copier, value)
        return CopiedValue(plain, with_objects, copier.excuses)

    def _run_copier(self, copier: JsonCopier, value: Any) -> Any:
        try:
            return copier.copy(value)
        except NotJsonError as error:
            raise self._make_error([error.violation]) from None

    def _judge(self, copied: CopiedValue, passing: Passing) -> CheckedValue:
        if passing is Passing.NONE or (passing is Passing.EXCUSED and not copied.excuses):
            violations = find_violations(self.compiled, self.node, copied.plain)
        else:
            violations = find_tolerantly(self.compiled, self.node, copied.plain)
        refused = [each for each in violations if not _passes(each, passing, copied.excuses)]
        if refused:
            raise self._make_error(refused)
        novelties = [violation for violation in violations if isinstance(violation, Novelty)]
        misfits = drop_novelties(violations)
        return CheckedValue(copied.plain, copied.with_objects, novelties, misfits)

    def _build_from(
        self, value: Any, checked: CheckedValue, purpose: Purpose, instance: Any
    ) -> Any:
        validator = self.builders.get(self.members, purpose).validator
        marked = mark_new_values(value, checked.novelties)
        built = validator.validate_python(marked, self_instance=instance)
        excuse_new_keys(built, checked.novelties)
        if purpose is Purpose.BUILD_LENIENTLY:
            excuse_misfits(built, checked.misfits)
            _excuse_own_violations(find_concerned(built, [*checked.misfits, *checked.novelties]))
        return built

    def _make_error(self, violations: list[Violation]) -> ValidationError:
        details = [_describe(violation) for violation in violations]
        return ValidationError.from_exception_data(self.title, details)


def _passes(violation: Violation, passing: Passing, excuses: set[Excuse]) -> bool:
    if passing is Passing.ALL:
        return True
    if passing is Passing.NOVELTIES:
        return isinstance(violation, Novelty)
    if passing is Passing.NONE:
        return False
    if Excuse(violation.path, "misfit") in excuses:
        return True
    if not isinstance(violation, Novelty):
        return False
    # An unknown variant is kept whole, and so holds no marks of its own.
    around = [Excuse(violation.path[:depth], "new value") for depth in range(len(violation.path))]
    return not excuses.isdisjoint([violation.excuse, *around])


def _excuse_own_violations(instances: list[BaseModel]) -> None:
    """Excuse whatever objects that were built leniently break of their own classes.

    That may be more than the whole value's check found, which counts a union that no branch fits as
    one violation. Without these excuses, such an object could not be dumped on its own.
    """
    seen: set[int] = set()
    pending = list(instances)
    while pending:
        instance = pending.pop()
        checker: object = instance.__pydantic_validator__
        # A user's subclass has pydantic's validator, and was not built here.
        if id(instance) in seen or not isinstance(checker, TypeChecker):
            continue
        seen.add(id(instance))
        with suppress(ValidationError):  # Reading must not fail for the sake of a later dump.
            violations = checker.find_unexcused(instance)
            excuse_misfits(instance, violations)
            pending += find_concerned(instance, violations)


def _describe(violation: Violation) -> InitErrorDetails:
    # pydantic's annotations want literal strings.
    keyword: Any = violation.keyword
    message: Any = violation.message
    kind = _PYDANTIC_ERRORS.get(keyword) or PydanticCustomError(keyword, message)
    return InitErrorDetails(type=kind, loc=violation.path, input=violation.value)
