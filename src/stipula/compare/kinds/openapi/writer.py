"""Writes whole requests and responses, to show a break as HTTP."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from stipula.compare.context import ComparisonContext
from stipula.compare.kinds.openapi.messages import Message, Part, is_form, is_text, value_name_of
from stipula.compare.lifting import witness_in
from stipula.compare.pending import Witness
from stipula.compare.polishing import Spot
from stipula.contract.http import (
    Content,
    HttpSide,
    Operation,
    Parameter,
    ParameterLocation,
    Response,
    SecurityRequirement,
    SecurityScheme,
)
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.budget import OutOfBudget
from stipula.schema.logic.goals import Answer
from stipula.schema.logic.kinds import ARRAY, EVERY_KIND, NULL, OBJECT, STRING
from stipula.schema.logic.terms import Term
from stipula.serialising.styles import Encoding
from stipula.wire.choosing import content_for
from stipula.wire.messages import write_request, write_response
from stipula.wire.parameters import read_parameter
from stipula.wire.reading.values import ABSENT, WireError

_LOCATIONS: dict[str, ParameterLocation] = {
    "header": "header",
    "query": "query",
    "cookie": "cookie",
}
_BASIC_PLACEHOLDER = "Basic dXNlcjpwYXNzd29yZA=="  # "user:password"


class PartValue(NamedTuple):
    """The value that one part of a message is to hold."""

    part: Part
    value: JsonValue


class _NeededPart(NamedTuple):
    own: Part
    theirs: Part | None
    """The receiver's description of the same part."""


class MessageWriter:
    """Fills in what a message needs, if possible so that the receiver has no other objection."""

    def __init__(self, context: ComparisonContext) -> None:
        self.context = context
        self.terms = context.solver.terms
        # What is null or empty leaves no trace in a URL or a form.
        filled = [self.terms.limit(kind, 1, 1) for kind in (STRING, ARRAY, OBJECT)]
        self._visible = self.terms.all([self.terms.kind(EVERY_KIND & ~NULL), *filled])

    def write(
        self,
        sender: Message,
        receiver: Message | None = None,
        given: PartValue | None = None,
        *,
        has_body: bool = True,
    ) -> str:
        """Write a message of the sender. A part that no value fits is left out."""
        values: JsonObject = {}
        if given:
            sender = sender.with_part(given.part)
            values[given.part.side.name] = given.value
        needed = list(_needed_parameters(sender, receiver))
        if has_body:
            needed += _needed_body(sender, receiver)
        for own, theirs in needed:
            if own.side.name not in values:
                sample = self.find_sample(own, theirs)
                if sample:
                    values[own.side.name] = sample.value

        if sender.response:
            operation = replace(sender.operation, responses={str(sender.code): sender.response})
            return write_response(operation, sender.code, values).text()
        for scheme in _choose_requirement(sender.operation, (receiver or sender).operation):
            if scheme.location in _LOCATIONS:
                credential = _as_parameter(scheme)
                credential = sender.parameters.get(credential.key, credential)
                sender = sender.with_part(credential)
                values.setdefault(credential.side.name, _placeholder_for(scheme))
        return write_request(sender.operation, values).text()

    def find_value(self, part: Part, *conditions: Term) -> Answer:
        """Look for a value that the part may hold, and that meets the conditions."""
        try:
            return self.context.solver.solve(self.terms.all([self._term_of(part), *conditions]))
        except OutOfBudget as error:
            return Answer(unknown_reason=str(error))

    def may_hold(self, parameter: Parameter, text: str) -> bool:
        try:
            value = read_parameter(parameter, text)
        except WireError:
            return False
        if value is ABSENT:
            return False
        return not self.find_value(parameter, self.terms.enum([value])).is_empty

    def find_sample(self, own: Part, theirs: Part | None = None) -> Witness | None:
        """Find a lifelike value for a part, if possible one that the other version takes too."""
        visible = self._visible
        if isinstance(own, Content) and own.syntax == "json":
            visible = self.terms.true
        sample = None
        if theirs:
            with suppress(OutOfBudget):
                sample = witness_in(self.find_value(own, visible, self._term_of(theirs).unmarked))
        sample = sample or witness_in(self.find_value(own, visible))
        sample = sample or witness_in(self.find_value(own))
        if sample is None:
            return None
        return Witness(self.make_lifelike(own, sample.value, theirs))

    def make_lifelike(self, own: Part, value: JsonValue, theirs: Part | None = None) -> JsonValue:
        """Turn a value that the solver found for a part into one that a client might send."""
        value = self.fill_blanks(own, value)
        if own.side.schema is None:
            return value
        context = self.context
        other_schema = (theirs and theirs.side.schema) or own.side.schema
        with suppress(OutOfBudget):
            sender = context.flattener.schemas_of(context.pool.add(own.side.schema))
            receiver = context.flattener.schemas_of(context.pool.add(other_schema))
            spot = Spot(sender, receiver, value_name_of(own), own.examples)
            polished = context.polisher.polish(value, spot)
            if context.solver.check(sender.term.unmarked, polished):
                return polished
        return value

    def fill_blanks(self, part: Part, value: JsonValue, kept: str | None = None) -> JsonValue:
        """Give a visible value to each member but `kept` that would vanish when it is written.

        An empty array is valid for a required field, but a form that holds it lacks the field.
        """
        is_spread = is_form(part) or (isinstance(part, Parameter) and is_text(part))
        if not (is_spread and isinstance(value, dict)):
            return value
        filled = dict(value)
        for name, member in value.items():
            if name != kept and member in (None, "", [], {}):
                other = witness_in(self.find_value(part, self.terms.having(name, self._visible)))
                if other and isinstance(other.value, dict):
                    filled[name] = other.value[name]
        return filled

    def _term_of(self, part: Part) -> Term:
        if part.side.schema is None:
            return self.terms.true
        return self.context.solver.compiler.term(self.context.pool.add(part.side.schema).node)


def _needed_parameters(sender: Message, receiver: Message | None) -> Iterator[_NeededPart]:
    """Yield the sender's parameters that either version requires."""
    for key, own in sender.parameters.items():
        theirs = None
        if receiver:
            theirs = receiver.parameters.get(key)
        if own.required or (theirs and theirs.required):
            yield _NeededPart(own, theirs)


def _needed_body(sender: Message, receiver: Message | None) -> list[_NeededPart]:
    """Choose a body if one is needed: one that the receiver takes, and JSON before others."""
    bodies = [message.body for message in (sender, receiver) if message and message.body]
    if not any(isinstance(body, Response) or body.required for body in bodies):
        return []
    contents = sorted(sender.content.values(), key=lambda content: content.syntax != "json")
    for own in contents:
        theirs = receiver and content_for(receiver.content, own.media_type)
        if theirs:
            return [_NeededPart(own, theirs)]
    return [_NeededPart(own, None) for own in contents[:1]]


def _choose_requirement(sender: Operation, receiver: Operation) -> SecurityRequirement:
    """Choose the sender's first way in that the receiver knows too, or else its first."""
    for requirement in sender.security:
        if any(other.keys() <= requirement.keys() for other in receiver.security):
            return requirement
    return sender.security[0]


def _as_parameter(scheme: SecurityScheme) -> Parameter:
    name = scheme.parameter
    encoding = Encoding("form", True)
    if scheme.location == "header":
        name = name.title()
        encoding = Encoding("simple")
    side = HttpSide("input", {}, None, scheme.place, scheme.key)
    location = _LOCATIONS[scheme.location]
    return Parameter(location, name, scheme.key, True, encoding, side, scheme.place)


def _placeholder_for(scheme: SecurityScheme) -> str:
    if scheme.scheme == "basic":
        return _BASIC_PLACEHOLDER
    if scheme.scheme:
        return f"{scheme.scheme.title()} token"
    return "key"
