"""Words a refusal as the error response that a contract lists for it.

No contract says which property of its error holds the reason. So the body starts as some valid
value, and each property with a usual name is filled in, as far as the body stays valid.
"""

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from ...wire.reading.expected import ExpectedValue
from .checking import CallViolation, InvalidCallError

PROBLEM_JSON = "application/problem+json"

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# Property names are compared in lower case, and without `_` and `-`.
_MESSAGE_NAMES = {"message", "msg", "detail", "details", "reason", "description", "error"}
_MESSAGE_NAMES |= {"errormessage", "errordescription"}
_STATUS_NAMES = {"status", "statuscode", "httpstatus", "httpstatuscode"}
_CODE_NAMES = {"code", "errorcode"}
_LIST_NAMES = {"errors", "detail", "details", "violations", "issues", "invalidparams"}
_PLACE_NAMES = {"field", "name", "param", "parameter", "path", "property", "location", "loc"}
_RULE_NAMES = {"code", "type", "rule", "keyword"}
# Where a property is an enum, its value for a status is the one that holds one of these words.
_INVALID_WORDS = ("badrequest", "validation", "invalidrequest", "invalidargument", "invalid")
_STATUS_WORDS = {
    400: _INVALID_WORDS,
    401: ("unauth", "authentication"),
    403: ("forbidden", "permission", "denied"),
    404: ("notfound",),
    413: ("toolarge", *_INVALID_WORDS),
    415: ("mediatype", *_INVALID_WORDS),
    422: ("unprocessable", *_INVALID_WORDS),
    500: ("internal", "servererror", "unknown"),
}


class Refusal(Exception):
    """An error that the server gives by itself, as for an invalid request or a crash."""

    def __init__(
        self,
        status: int,
        message: str = "",
        violations: Sequence[CallViolation] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message)
        self.status = status
        self.title = _PHRASES.get(status, "Error")
        self.message = message or self.title
        self.violations = violations
        """What is wrong with an invalid request."""
        self.headers = headers or {}


def refuse_invalid(error: InvalidCallError, listed: Collection[str]) -> Refusal:
    """Choose the status for an invalid request among those that its operation lists."""
    is_unreadable = any(each.code in ("unreadable", "json_invalid") for each in error.violations)
    status = 400
    if "422" in listed and not (is_unreadable and "400" in listed):
        status = 422
    return Refusal(status, str(error), error.violations)


def make_problem(refusal: Refusal) -> dict[str, Any]:
    """Return the body that RFC 9457 describes, for a contract that lists none."""
    problem: dict[str, Any] = {
        "title": refusal.title,
        "status": refusal.status,
        "detail": refusal.message,
    }
    if refusal.violations:
        problem["errors"] = [
            {"in": each.part, "pointer": each.pointer, "code": each.code, "detail": each.message}
            for each in refusal.violations
        ]
    return problem


def fill_error(sample: Any, expected: ExpectedValue, refusal: Refusal) -> Any:
    """Return `sample`, a valid error body, with as much of `refusal` in it as its schema allows."""
    if not isinstance(sample, dict):
        return expected.first_valid([refusal.message, make_problem(refusal), sample])
    if not expected.names:
        return expected.first_valid([make_problem(refusal), sample])
    body = copy.deepcopy(dict[str, Any](sample))

    def fill(holder: dict[str, Any], here: ExpectedValue) -> None:
        for name in here.names:
            for fact in _suggest_facts(name, here.member(name), refusal):
                before = dict(holder)
                holder[name] = fact
                if expected.accepts(body):
                    break
                holder.clear()
                holder.update(before)

    fill(body, expected)
    # Many contracts wrap their error in one more object.
    if isinstance(body.get("error"), dict):
        fill(body["error"], expected.member("error"))
    return body


def _suggest_facts(name: str, expected: ExpectedValue, refusal: Refusal) -> Iterator[Any]:
    """Yield what a property of this name may hold, the most telling first."""
    name = _normalise(name)
    for word in _STATUS_WORDS.get(refusal.status, ()):
        yield from (each for each in expected.list_choices() if word in _normalise(str(each)))
    if name in _LIST_NAMES and "array" in expected.types:
        violations = refusal.violations or [CallViolation("input", (), "refused", refusal.message)]
        if refusal.violations or name != "errors":
            yield [_describe_violation(each, expected.item(0)) for each in violations]
    if name in _MESSAGE_NAMES:
        yield refusal.message
    if name == "title":
        yield refusal.title
    if name in _STATUS_NAMES:
        yield from (refusal.status, str(refusal.status))
    if name in _CODE_NAMES:
        yield from (refusal.status, refusal.title.lower().replace(" ", "_"))
    if name == "type":
        yield "about:blank"
    if name == "error" and "object" in expected.types:
        yield dict.fromkeys(expected.required, refusal.message)


def _describe_violation(violation: CallViolation, expected: ExpectedValue) -> Any:
    """Describe a violation as one item of an error's list, in the properties that it has."""
    if not expected.names:
        return str(violation)
    described: dict[str, Any] = {}
    for name in expected.names:
        word = _normalise(name)
        if word in _MESSAGE_NAMES:
            described[name] = violation.message
        elif word in _RULE_NAMES:
            described[name] = violation.code
        elif word == "pointer":
            described[name] = violation.pointer
        elif word in _PLACE_NAMES and "array" in expected.member(name).types:
            described[name] = [*violation.part.split(" ", 1), *violation.path]
        elif word in _PLACE_NAMES:
            described[name] = violation.field
    return described


def _normalise(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
