"""The kinds of assertion. Each is a row of `KINDS`, beside its type in the contracts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import MISSING

from stipula.adapters.workbench.calls import CallOutcome
from stipula.adapters.workbench.differences import first_difference
from stipula.adapters.workbench.records import as_text
from stipula.documents.json_parser import parse_json
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import value_at
from stipula.errors import InputError
from stipula.schema.linker import link
from stipula.schema.patterns import is_pattern, search
from stipula.schema.validation import Validator
from stipula_models.workbench import (
    ExactAssertion,
    LatencyAssertion,
    PartialAssertion,
    PatternAssertion,
    SchemaAssertion,
    StatusAssertion,
    TestAssertion,
)

_MOST_VIOLATIONS_NAMED = 3
# Engines disagree on what `m` and `s` take for a line's end, so those flags are spelled out.
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|[.^$]", re.DOTALL)
_SPELLINGS_BY_FLAG = {"s": {".": r"[\s\S]"}, "m": {"^": "(?<!.)", "$": "(?!.)"}}


@dataclass(frozen=True)
class AssertionKind:
    """What one kind of assertion means. Each function is given an assertion of this kind."""

    actual: Callable[[Any, CallOutcome], JsonValue]
    """Picks the value to judge. It raises `LookupError` if there is none."""
    objection: Callable[[Any, Any], str | None]
    """Says why that value does not pass."""
    expected: Callable[[Any], str]
    """Says what would pass, for a report."""
    defect: Callable[[Any], str | None] = lambda assertion: None
    """Says why no value could be judged."""


def path_of(assertion: TestAssertion) -> str:
    """Give the pointer to the part that the assertion judges. It is empty for the whole result."""
    path = getattr(assertion, "path", MISSING)
    return path if isinstance(path, str) else ""


def is_about_member(assertion: TestAssertion, name: str) -> bool:
    """Tell whether the assertion says what this member of the result must be."""
    path = path_of(assertion)
    if path:
        return path == f"/{name}"
    if not isinstance(assertion, ExactAssertion | PartialAssertion):
        return False
    return isinstance(assertion.expected, dict) and name in assertion.expected


def describe_violations(validator: Validator, value: JsonValue) -> str | None:
    """Say why the value does not fit, or give None."""
    if validator.is_valid(value):
        return None
    reasons = []
    for violation in validator.errors(value)[:_MOST_VIOLATIONS_NAMED]:
        place = f"at {violation.pointer}: " if violation.pointer else ""
        reasons.append(place + violation.message)
    return "; ".join(reasons) or "does not fit the schema"


def _pick_at_path(assertion: TestAssertion, outcome: CallOutcome) -> JsonValue:
    result = outcome.result
    if result is None:
        raise LookupError("the call gave no result")
    # MCP lets a success leave isError out, and one SDK does where another writes false.
    if outcome.outcome_member == "isError" and is_about_member(assertion, "isError"):
        result = {"isError": False} | result
    try:
        value: JsonValue = value_at(result, path_of(assertion))
    except LookupError:
        raise LookupError(f"the result has nothing at {path_of(assertion)}") from None
    return value


def _object_to_status(assertion: StatusAssertion, status: str) -> str | None:
    if status in assertion.expected:
        return None
    return f"the status is {status}"


def _object_to_duration(assertion: LatencyAssertion, milliseconds: float) -> str | None:
    if milliseconds <= assertion.max_duration_ms:
        return None
    return f"it took {milliseconds:g} ms"


@lru_cache(maxsize=256)
def _compile(schema_text: str) -> Validator:
    return Validator(link(parse_json(schema_text, "schema").data))


def _object_by_schema(assertion: SchemaAssertion, value: JsonValue) -> str | None:
    return describe_violations(_compile(as_text(assertion.schema_)), value)


def _find_schema_defect(assertion: SchemaAssertion) -> str | None:
    try:
        _compile(as_text(assertion.schema_))
    except InputError as error:
        return f"the schema is defective at #{error.location.pointer}: {error.reason}"
    return None


def _flags_of(assertion: PatternAssertion) -> str:
    return "" if assertion.flags is MISSING else assertion.flags


def _spell_out_flags(assertion: PatternAssertion) -> str:
    """Write the pattern so that it needs no flags, like a schema's. `g` and `u` change nothing."""
    flags = _flags_of(assertion)
    spellings: dict[str, str] = {}
    for flag in flags:
        spellings |= _SPELLINGS_BY_FLAG.get(flag, {})
    pattern = _TOKEN.sub(lambda token: spellings.get(token[0], token[0]), assertion.pattern)
    if "i" in flags:
        return f"(?i:{pattern})"
    return pattern


def _object_by_pattern(assertion: PatternAssertion, value: JsonValue) -> str | None:
    text = value if isinstance(value, str) else as_text(value)
    if search(_spell_out_flags(assertion), text):
        return None
    return "the text holds no match"


def _find_pattern_defect(assertion: PatternAssertion) -> str | None:
    if is_pattern(assertion.pattern):
        return None
    return "the pattern is not valid ECMAScript"


KINDS = {
    "status": AssertionKind(
        actual=lambda _, outcome: outcome.status,
        objection=_object_to_status,
        expected=lambda assertion: " or ".join(map(as_text, assertion.expected)),
    ),
    "exact": AssertionKind(
        actual=_pick_at_path,
        objection=lambda exact, value: first_difference(exact.expected, value, partial=False),
        expected=lambda assertion: as_text(assertion.expected),
    ),
    "partial": AssertionKind(
        actual=_pick_at_path,
        objection=lambda partial, value: first_difference(partial.expected, value, partial=True),
        expected=lambda assertion: f"at least {as_text(assertion.expected)}",
    ),
    "schema": AssertionKind(
        actual=_pick_at_path,
        objection=_object_by_schema,
        expected=lambda assertion: f"a value that fits {as_text(assertion.schema_)}",
        defect=_find_schema_defect,
    ),
    "pattern": AssertionKind(
        actual=_pick_at_path,
        objection=_object_by_pattern,
        expected=lambda assertion: f"a match of /{assertion.pattern}/{_flags_of(assertion)}",
        defect=_find_pattern_defect,
    ),
    "latency": AssertionKind(
        actual=lambda _, outcome: outcome.duration_ms,
        objection=_object_to_duration,
        expected=lambda assertion: f"at most {assertion.max_duration_ms:g} ms",
    ),
}
