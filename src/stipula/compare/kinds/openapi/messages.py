"""Whole requests and responses, to show a break as HTTP."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from stipula.compare.comparison import ComparisonContext
from stipula.contract.http import (
    Content,
    Operation,
    Parameter,
    ParameterLocation,
    RequestBody,
    Response,
    SecurityRequirement,
)
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Direction, Side
from stipula.documents.pointers import Json
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NULL, OBJECT, STRING
from stipula.schema.logic.terms import Term
from stipula.serialising.styles import Encoding
from stipula.wire.choosing import content_for
from stipula.wire.messages import write_request, write_response
from stipula.wire.parameters import read_parameter
from stipula.wire.reading.values import ABSENT, WireError

Part = Parameter | Content
"""What carries one value of a message."""

_LOCATIONS: dict[str, ParameterLocation] = {
    "header": "header",
    "query": "query",
    "cookie": "cookie",
}
# In Basic, "user:password".
_CREDENTIALS = {"": "key", "basic": "Basic dXNlcjpwYXNzd29yZA=="}


@dataclass(frozen=True)
class Message:
    """What one version says of an operation's request, or of its response with one status."""

    operation: Operation
    response: Response | None = None
    code: int = 0

    @property
    def direction(self) -> Direction:
        return (
            "input" if (self.response is None) == (self.operation.kind is OPERATION) else "output"
        )

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        if self.response:
            return {header.key: header for header in self.response.headers.values()}
        return self.operation.parameters

    @property
    def body(self) -> RequestBody | Response | None:
        return self.response or self.operation.body

    @property
    def content(self) -> Mapping[str, Content]:
        return self.body.content if self.body else {}

    def carrying(self, part: Part) -> Self:
        """The same, with `part` for its only body, or in place of the parameter with its key."""
        operation, response = self.operation, self.response
        if isinstance(part, Content) and response:
            response = replace(response, content={part.media_type: part})
        elif isinstance(part, Content):
            operation = replace(
                operation, body=RequestBody(True, {part.media_type: part}, part.place)
            )
        elif response:
            response = replace(response, headers={**response.headers, part.name.lower(): part})
        else:
            operation = replace(operation, parameters={**operation.parameters, part.key: part})
        return replace(self, operation=operation, response=response)


class MessageWriter:
    """Fills in what a message needs, if possible so that the receiver has no other objection."""

    def __init__(self, context: ComparisonContext) -> None:
        self._context = context
        self.terms = terms = context.solver.terms
        # What is null or empty leaves no trace in a URL or a form.
        filled = (terms.limit(kind, 1, 1) for kind in (STRING, ARRAY, OBJECT))
        self._visible = terms.all([terms.kind(EVERY_KIND & ~NULL), *filled])

    def text(
        self,
        sender: Message,
        receiver: Message | None,
        part: Part | None = None,
        value: Json = None,
        *,
        has_body: bool = True,
    ) -> str:
        """A message of `sender` with `value` in `part`. A part that no value fits is left out."""
        sender = sender.carrying(part) if part else sender
        values = {part.side.name: value} if part else {}
        for own, theirs in _needed_parts(sender, receiver, has_body):
            if own.side.name not in values and (found := self._agreed_value(own, theirs)):
                values[own.side.name] = found[0]
        if sender.response:
            operation = replace(sender.operation, responses={str(sender.code): sender.response})
            return write_response(operation, sender.code, values).text()
        for credential, secret in _credentials(sender.operation, (receiver or sender).operation):
            if credential.key not in sender.parameters:
                sender = sender.carrying(credential)
                values[credential.side.name] = secret
            else:
                values.setdefault(sender.parameters[credential.key].side.name, secret)
        return write_request(sender.operation, values).text()

    def value(self, part: Part, *conditions: Term) -> Answer:
        """One that `part` may hold."""
        try:
            return self._context.solver.solve(self.terms.all([self._term(part), *conditions]))
        except OutOfBudget as error:
            return Answer(unknown_reason=str(error))

    def may_hold(self, part: Parameter, text: str) -> bool:
        with suppress(WireError):
            if (value := read_parameter(part, text)) is not ABSENT:
                return not self.value(part, self.terms.enum([value])).is_empty
        return False

    def sample(self, part: Part) -> tuple[Json] | None:
        return self._agreed_value(part, None)

    def _agreed_value(self, own: Part, theirs: Part | None) -> tuple[Json] | None:
        visible = (
            self.terms.true if isinstance(own, Content) and own.syntax == "json" else self._visible
        )
        with suppress(OutOfBudget):
            if theirs and (found := self.value(own, visible, self._term(theirs).unmarked).found):
                return found
        return self.value(own, visible).found or self.value(own).found

    def _term(self, part: Part) -> Term:
        if part.side.schema is None:
            return self.terms.true
        return self._context.solver.compiler.term(self._context.pool.add(part.side.schema).node)


def _needed_parts(
    sender: Message, receiver: Message | None, has_body: bool
) -> list[tuple[Part, Part | None]]:
    theirs = receiver.parameters if receiver else {}
    needed: list[tuple[Part, Part | None]] = [
        (own, theirs.get(key))
        for key, own in sender.parameters.items()
        if own.required or (key in theirs and theirs[key].required)
    ]
    bodies = (message.body for message in (sender, receiver) if message and message.body)
    if has_body and any(isinstance(body, Response) or body.required for body in bodies):
        accepted = receiver.content if receiver else {}
        pairs = [(own, content_for(accepted, name)) for name, own in sender.content.items()]
        needed += sorted(pairs, key=lambda pair: (not pair[1], pair[0].syntax != "json"))[:1]
    return needed


def _credentials(sender: Operation, receiver: Operation) -> list[tuple[Parameter, str]]:
    def is_known(requirement: SecurityRequirement) -> bool:
        return any(other.keys() <= requirement.keys() for other in receiver.security)

    found = []
    for scheme in max(sender.security, key=is_known):
        if location := _LOCATIONS.get(scheme.location):
            key, place = f"{scheme.location} {scheme.parameter}", scheme.place
            name = scheme.parameter.title() if scheme.location == "header" else scheme.parameter
            encoding = Encoding("simple") if scheme.location == "header" else Encoding("form", True)
            side = Side("input", {}, None, place, key)
            parameter = Parameter(location, name, key, True, encoding, side, place)
            found.append(
                (parameter, _CREDENTIALS.get(scheme.scheme, f"{scheme.scheme.title()} token"))
            )
    return found
