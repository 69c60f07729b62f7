"""Finds the subject that a recorded call is for, and what the call sends to each side."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from stipula.calls.recorded.exchanges import Exchange, is_http_call
from stipula.calls.recorded.operations import CalledOperation, OperationFinder, read_values
from stipula.contract.http import Operation
from stipula.contract.kinds import PROMPT, RESOURCE, TEMPLATE
from stipula.contract.model import Contract, Subject
from stipula.documents.json_types import JsonObject
from stipula.stack import cached_property
from stipula.wire.reading.values import WireError

if TYPE_CHECKING:
    from mcp.shared.uri_template import UriTemplate

Values = JsonObject
"""What a call sends, by the names of its subject's sides. A prompt's are its arguments."""


class MatchedCall(NamedTuple):
    subject: Subject
    values: Values | None
    """None if the call cannot be read as the subject describes it."""


class CallMatcher:
    """Finds the subject of one contract that a recorded call is for."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    @cached_property
    def operations(self) -> OperationFinder:
        return OperationFinder(self._contract)

    def match(self, exchange: Exchange) -> MatchedCall | None:
        """Find a call's subject and values, or return None if the contract has no such subject."""
        name = exchange["subject"]
        subject = self._contract.subjects.get(name)
        if isinstance(subject, Operation) or (subject is None and is_http_call(exchange)):
            called = self.operations.find(exchange)
            if called is None:
                return None
            return MatchedCall(called.operation, try_to_read(exchange, called))
        # A source that is a single schema has one subject, without a name.
        subject = subject or self.template_for(name) or self._contract.subjects.get("")
        if subject is None:
            return None
        sent = exchange["input"]
        if subject.kind is not PROMPT:
            return MatchedCall(subject, {side: sent for side in subject.sides if side != "output"})
        if isinstance(sent, dict):
            return MatchedCall(subject, sent)
        return MatchedCall(subject, None)

    def template_for(self, name: str) -> Subject | None:
        """Return the resource template that a subject such as `resource:file:///a` fits."""
        kind, _, uri = name.partition(":")
        if kind == RESOURCE.name:
            for subject, template in self._templates:
                if template.match(uri) is not None:
                    return subject
        return None

    @cached_property
    def _templates(self) -> list[tuple[Subject, "UriTemplate"]]:
        from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate  # It is slow to load.

        found = []
        for subject in self._contract.subjects.values():
            if subject.kind is TEMPLATE:
                with suppress(InvalidUriTemplate):
                    found.append((subject, UriTemplate.parse(subject.name.partition(":")[2])))
        return found


def try_to_read(exchange: Exchange, called: CalledOperation) -> Values | None:
    """Return what an HTTP call sends, or None if the operation cannot read it."""
    try:
        return read_values(exchange, called)
    except (WireError, ValueError, TypeError):
        return None


def missing_parts(subject: Subject, values: Values) -> list[str]:
    """List the parts that are required and were not sent. No schema can say this."""
    if isinstance(subject, Operation):
        return _list_missing_from_request(subject, values)
    if subject.kind is not PROMPT:
        return []
    arguments = subject.metadata.get("arguments")
    if not isinstance(arguments, list):
        return []
    required = [entry for entry in arguments if isinstance(entry, dict) and entry.get("required")]
    names = [str(entry.get("name")) for entry in required]
    return [name for name in names if name not in values]


def _list_missing_from_request(operation: Operation, values: Values) -> list[str]:
    required = [each.side.name for each in operation.parameters.values() if each.required]
    missing = [name for name in required if name not in values]
    body = operation.body
    if body and body.required and all(c.side.name not in values for c in body.content.values()):
        missing.append("body")
    return missing
