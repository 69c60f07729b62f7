"""Which subject of a contract a recorded call is for, and what it sends to each of its sides."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.http_calls import HttpCalls, is_http_call
from stipula.contract.http import Operation
from stipula.contract.kinds import PROMPT, RESOURCE, TEMPLATE
from stipula.contract.model import Contract, Subject
from stipula.documents.pointers import Json
from stipula.stack import cached_property
from stipula.wire.reading.values import WireError

if TYPE_CHECKING:
    from mcp.shared.uri_template import UriTemplate

Values = dict[str, Json]
"""By the names of a subject's sides. A prompt's are its arguments."""


class CallMatcher:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract

    @cached_property
    def http(self) -> HttpCalls:
        return HttpCalls(self._contract)

    def match(self, exchange: Exchange) -> tuple[Subject, Values | None] | None:
        """None if the contract has no such subject. The values are None if they cannot be read."""
        name, subjects = exchange["subject"], self._contract.subjects
        subject = subjects.get(name)
        if isinstance(subject, Operation) or (subject is None and is_http_call(exchange)):
            if found := self.http.find(exchange):
                with suppress(WireError, ValueError, TypeError):
                    return found[0], self.http.values(exchange, *found)
                return found[0], None
        elif subject is None:
            subject = self.template_for(name) or subjects.get("")  # a single schema has no name
        if subject is None:
            return None
        sent = exchange["input"]
        if subject.kind is PROMPT:
            return subject, sent if isinstance(sent, dict) else None
        return subject, {side: sent for side in subject.sides if side != "output"}

    def template_for(self, name: str) -> Subject | None:
        kind, _, uri = name.partition(":")
        templates = self._templates if kind == RESOURCE.name else ()
        return next((one for one, form in templates if form.match(uri) is not None), None)

    @cached_property
    def _templates(self) -> list[tuple[Subject, "UriTemplate"]]:
        from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate  # slow to import

        found = []
        for subject in self._contract.subjects.values():
            if subject.kind is TEMPLATE:
                with suppress(InvalidUriTemplate):
                    found.append((subject, UriTemplate.parse(subject.name.partition(":")[2])))
        return found


def missing_parts(subject: Subject, values: Values) -> Iterator[str]:
    """What is required, and is not there. No schema can say this."""
    if isinstance(subject, Operation):
        required = (one.side.name for one in subject.parameters.values() if one.required)
        yield from (name for name in required if name not in values)
        body = subject.body
        if body and body.required and not any(c.side.name in values for c in body.content.values()):
            yield "body"
    elif subject.kind is PROMPT and isinstance(
        arguments := subject.metadata.get("arguments"), list
    ):
        names = (str(a.get("name")) for a in arguments if isinstance(a, dict) and a.get("required"))
        yield from (name for name in names if name not in values)
