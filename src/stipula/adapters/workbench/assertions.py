"""The kinds of assertion. Each is a row of `KINDS`, beside its type in the contracts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.calls import CallOutcome
from stipula.adapters.workbench.matching import first_difference
from stipula.adapters.workbench.records import as_text
from stipula.documents.json_parser import parse_json
from stipula.documents.pointers import Json, value_at
from stipula.errors import InputError
from stipula.schema.linker import link
from stipula.schema.patterns import is_pattern, search
from stipula.schema.validation import Validator
from stipula_models.workbench import (
    ExactAssertion,
    PartialAssertion,
    PatternAssertion,
    SchemaAssertion,
    TestAssertion,
)

# Engines disagree on what `m` and `s` take for a line's end, so those flags are spelled out.
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|[.^$]", re.DOTALL)
_UNDER_FLAGS = (("s", ".", r"[\s\S]"), ("m", "^", "(?<!.)"), ("m", "$", "(?!.)"))


@dataclass(frozen=True)
class AssertionKind:
    """Each function is given an assertion of this kind."""

    actual: Callable[[Any, CallOutcome], Json]
    """The value to judge. Raises `LookupError` if there is none."""
    objection: Callable[[Any, Json], str | None]
    """Why that value does not pass."""
    expected: Callable[[Any], str]
    """What would pass, for a report."""
    defect: Callable[[Any], str | None] = lambda assertion: None
    """Why no value could be judged."""


def _at_path(assertion: Any, outcome: CallOutcome) -> Json:
    if outcome.result is None:
        raise LookupError("the call gave no result")
    # MCP lets a success leave isError out, and one SDK does where another writes false.
    result = {"isError": False} | outcome.result if names_is_error(assertion) else outcome.result
    try:
        return value_at(result, _path(assertion))
    except LookupError:
        raise LookupError(f"the result has nothing at {assertion.path}") from None


def _path(assertion: Any) -> str:
    return "" if assertion.path is MISSING else str(assertion.path)


def names_is_error(assertion: TestAssertion) -> bool:
    """Whether it says what the result's `isError` must be."""
    if not isinstance(assertion, ExactAssertion | PartialAssertion):
        return False
    if path := _path(assertion):
        return path == "/isError"
    return isinstance(assertion.expected, dict) and "isError" in assertion.expected


def violation(validator: Validator, value: Json) -> str | None:
    if validator.is_valid(value):
        return None
    found = (
        f"at {each.pointer}: {each.message}" if each.pointer else each.message
        for each in validator.errors(value)[:3]
    )
    return "; ".join(found) or "does not fit the schema"


@lru_cache(maxsize=256)
def _validator(schema_text: str) -> Validator:
    return Validator(link(parse_json(schema_text, "schema").data))


def _schema_defect(assertion: SchemaAssertion) -> str | None:
    try:
        _validator(as_text(assertion.schema_))
    except InputError as error:
        return f"the schema is defective at #{error.location.pointer}: {error.reason}"
    return None


def _expression(assertion: PatternAssertion) -> str:
    """The pattern as one that needs no flags, like those of schemas. `g` and `u` change nothing."""
    flags = _flags(assertion)
    respelled = {old: new for flag, old, new in _UNDER_FLAGS if flag in flags}
    pattern = _TOKEN.sub(lambda token: respelled.get(token[0], token[0]), assertion.pattern)
    return f"(?i:{pattern})" if "i" in flags else pattern


def _flags(assertion: PatternAssertion) -> str:
    return "" if assertion.flags is MISSING else assertion.flags


def _no_match(assertion: PatternAssertion, value: Json) -> str | None:
    text = value if isinstance(value, str) else as_text(value)
    return None if search(_expression(assertion), text) else "the text holds no match"


KINDS = {
    "status": AssertionKind(
        actual=lambda _, outcome: outcome.status,
        objection=lambda a, status: None if status in a.expected else f"the status is {status}",
        expected=lambda a: " or ".join(map(as_text, a.expected)),
    ),
    "exact": AssertionKind(
        actual=_at_path,
        objection=lambda a, value: first_difference(a.expected, value, partial=False),
        expected=lambda a: as_text(a.expected),
    ),
    "partial": AssertionKind(
        actual=_at_path,
        objection=lambda a, value: first_difference(a.expected, value, partial=True),
        expected=lambda a: f"at least {as_text(a.expected)}",
    ),
    "schema": AssertionKind(
        actual=_at_path,
        objection=lambda a, value: violation(_validator(as_text(a.schema_)), value),
        expected=lambda a: f"a value that fits {as_text(a.schema_)}",
        defect=_schema_defect,
    ),
    "pattern": AssertionKind(
        actual=_at_path,
        objection=_no_match,
        expected=lambda a: f"a match of /{a.pattern}/{_flags(a)}",
        defect=lambda a: None if is_pattern(a.pattern) else "the pattern is not valid ECMAScript",
    ),
    "latency": AssertionKind(
        actual=lambda _, outcome: outcome.duration_ms,
        objection=lambda a, took: None if took <= a.max_duration_ms else f"it took {took:g} ms",
        expected=lambda a: f"at most {a.max_duration_ms:g} ms",
    ),
}
