"""Finds where a value, or a whole HTTP response, breaks a contract."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus

from stipula.contract.http import Content, Operation, Parameter, Response
from stipula.contract.model import Side
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer
from stipula.runtime.serving.checking import CallViolation
from stipula.schema.budget import OutOfBudget
from stipula.schema.validation import Validator
from stipula.secrets.masking import MASK
from stipula.secrets.names import is_secret_parameter
from stipula.serialising.media import media_type_of
from stipula.wire.bodies import read_body
from stipula.wire.choosing import content_for, response_for
from stipula.wire.messages import HttpResponse
from stipula.wire.parameters import read_parameter
from stipula.wire.reading.values import ABSENT, WireError, parse_json_text

CREDENTIALS_REFUSED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)

_WITHOUT_BODY = (HTTPStatus.NO_CONTENT, HTTPStatus.RESET_CONTENT, HTTPStatus.NOT_MODIFIED)
_USUAL_REFUSALS = (400, 404, 409, 415, 422)
_LEAST_SHARE_WITH_REFUSALS = 0.2
_MOST_VIOLATIONS = 10


class BreachKind(StrEnum):
    STATUS = "undeclared-status"
    MEDIA_TYPE = "undeclared-media-type"
    BODY = "invalid-body"
    HEADER = "invalid-header"


@dataclass(frozen=True)
class Breach:
    """One way in which a response departs from its operation."""

    kind: BreachKind
    message: str
    identity: str
    """Is the same wherever the same rule is broken, in whichever item of a list."""


class MessageChecker:
    """Checks values against the sides of one contract. A masked value is taken to be valid."""

    def __init__(self, *, formats: bool, implied_statuses: Container[int] = ()) -> None:
        """`implied_statuses` are those that any operation may answer with, declared or not."""
        self._implied_statuses = implied_statuses
        self._formats = formats
        self._validators: dict[Side, Validator] = {}

    def check_side(self, side: Side, value: JsonValue) -> list[CallViolation]:
        """List why the side refuses the value. A defective side has no schema, and takes any."""
        if side.schema is None:
            return []
        if side not in self._validators:
            self._validators[side] = Validator(side.schema, formats=self._formats)
        try:
            errors = self._validators[side].errors(value)
        except OutOfBudget as limit:
            return [CallViolation(side.name, (), "limit", f"It could not be checked: {limit}")]
        found = []
        for error in errors:
            if not (isinstance(error.value, str) and MASK in error.value):
                found.append(CallViolation(side.name, error.path, error.keyword, error.message))
        return found[:_MOST_VIOLATIONS]

    def check_response(self, operation: Operation, response: HttpResponse) -> list[Breach]:
        status = response.status
        listed = response_for(operation, status)
        if listed is not None:
            return [
                *self._check_headers(listed, response),
                *self._check_content(operation, listed, response),
            ]
        # To ask for credentials is to say that a call without them is refused.
        if status in CREDENTIALS_REFUSED and takes_credentials(operation):
            return []
        if status in self._implied_statuses or not operation.responses:
            return []
        message = f"the status {status} is not declared; there are {', '.join(operation.responses)}"
        return [Breach(BreachKind.STATUS, message, str(status))]

    def _check_headers(self, listed: Response, response: HttpResponse) -> Iterator[Breach]:
        for header in listed.headers.values():
            subject = f"the header {header.name} of the {response.status}"
            identity = f"{listed.status} {header.name}"
            text = response.header(header.name)
            if text is None:
                if header.required:
                    yield Breach(BreachKind.HEADER, f"{subject} is missing", identity)
                continue
            if MASK in text:
                continue
            try:
                violations = self.check_side(header.side, _read_header(header, text))
            except WireError as error:
                yield Breach(BreachKind.HEADER, f"{subject} cannot be read: {error}", identity)
                continue
            for violation in violations[:1]:
                yield Breach(BreachKind.HEADER, f"{subject}: {violation.message}", identity)

    def _check_content(
        self, operation: Operation, listed: Response, response: HttpResponse
    ) -> Iterator[Breach]:
        if not listed.content or operation.method == "HEAD" or response.status in _WITHOUT_BODY:
            return
        if not response.body:
            if all(map(_promises_a_value, listed.content.values())):
                message = f"the {response.status} has no body, but the contract promises one"
                yield Breach(BreachKind.BODY, message, f"{listed.status} empty")
            return
        content_type = response.header("content-type") or ""
        content = content_for(listed.content, content_type or "application/octet-stream")
        if content is None:
            sent = media_type_of(content_type) or "without a media type"
            message = f"the {response.status} is {sent}, and not {' or '.join(listed.content)}"
            yield Breach(BreachKind.MEDIA_TYPE, message, f"{listed.status} {sent}")
        else:
            yield from self._check_body(content, content_type, response)

    def _check_body(
        self, content: Content, content_type: str, response: HttpResponse
    ) -> Iterator[Breach]:
        subject = f"the body of the {response.status}"
        try:
            value = read_body(content, content_type, response.body)
        except WireError as error:
            identity = f"{content.side.name} unreadable"
            yield Breach(BreachKind.BODY, f"{subject} cannot be read: {error}", identity)
            return
        if value is ABSENT:  # Its syntax, such as XML, is not read.
            return
        seen = set()
        for first, *others in _group_missing(self.check_side(content.side, value)):
            in_any_item = [step if isinstance(step, str) else "*" for step in first.path]
            identity = f"{content.side.name} {to_pointer(in_any_item)}"
            if identity in seen:
                continue
            seen.add(identity)
            place = ""
            if first.path:
                place = f" at {', '.join(one.pointer for one in [first, *others])}"
            yield Breach(BreachKind.BODY, f"{subject}{place}: {first.message}", identity)


def _group_missing(violations: list[CallViolation]) -> list[list[CallViolation]]:
    """An object of another shape lacks several properties at once, which is one fault."""
    groups: dict[object, list[CallViolation]] = {}
    for position, violation in enumerate(violations):
        key: object = position
        if violation.code == "required":
            key = violation.path[:-1]
        groups.setdefault(key, []).append(violation)
    return list(groups.values())


def list_implied_statuses(operations: Sequence[Operation]) -> tuple[int, ...]:
    """Give the usual refusals, if the contract's authors do not describe refusals."""
    declaring = sum(map(_declares_refusals, operations))
    if declaring < len(operations) * _LEAST_SHARE_WITH_REFUSALS:
        return _USUAL_REFUSALS
    return ()


def _declares_refusals(operation: Operation) -> bool:
    return any(status.startswith(("4", "default")) for status in operation.responses)


def takes_credentials(operation: Operation) -> bool:
    """Tell whether a security scheme, or a parameter such as `X-API-Key`, says who is calling."""
    if any(operation.security):
        return True
    return any(
        parameter.location != "path" and is_secret_parameter(parameter.name)
        for parameter in operation.parameters.values()
    )


def _read_header(header: Parameter, text: str) -> JsonValue:
    """Servers write an object in a header as JSON, even if their document does not say so."""
    if text.startswith("{"):
        with suppress(WireError):
            written: JsonValue = parse_json_text(text)
            if header.side.schema and Validator(header.side.schema).is_valid(written):
                return written
    value: JsonValue = read_parameter(header, text)
    return value


def _promises_a_value(content: Content) -> bool:
    """FastAPI writes an empty schema where it knows nothing of the body, or of its absence."""
    schema = content.side.schema
    return content.syntax == "json" and schema is not None and schema.root not in (True, {})
