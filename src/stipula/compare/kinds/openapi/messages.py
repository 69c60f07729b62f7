"""One version's description of a request or a response."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from stipula.contract.http import Content, Operation, Parameter, RequestBody, Response
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Direction
from stipula.serialising.media import syntax_of

Part = Parameter | Content
"""What carries one value of a message."""


@dataclass(frozen=True)
class Message:
    """What one version says of an operation's request, or of its response with one status."""

    operation: Operation
    response: Response | None = None
    code: int = 0

    @property
    def direction(self) -> Direction:
        """The owner receives the requests of operations, and sends those of webhooks."""
        is_request = self.response is None
        if is_request == (self.operation.kind is OPERATION):
            return "input"
        return "output"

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
        if self.body is None:
            return {}
        return self.body.content

    def with_part(self, part: Part) -> Self:
        """Return this message with `part` as its only body, or in place of a parameter."""
        if self.response:
            if isinstance(part, Content):
                response = replace(self.response, content={part.media_type: part})
            else:
                headers = {**self.response.headers, part.name.lower(): part}
                response = replace(self.response, headers=headers)
            return replace(self, response=response)
        if isinstance(part, Content):
            body = RequestBody(True, {part.media_type: part}, part.place)
            operation = replace(self.operation, body=body)
        else:
            parameters = {**self.operation.parameters, part.key: part}
            operation = replace(self.operation, parameters=parameters)
        return replace(self, operation=operation)


def is_form(part: Part) -> bool:
    if isinstance(part, Content):
        return syntax_of(part.media_type) in ("form", "multipart")
    return syntax_of(part.encoding.media_type or "") in ("form", "multipart")


def is_text(part: Part) -> bool:
    """Tell whether a part's values travel as text, which does not show their types."""
    if isinstance(part, Parameter):
        return syntax_of(part.encoding.media_type or "text/plain") != "json"
    return part.syntax in ("form", "multipart", "text")


def value_name_of(part: Part) -> str:
    """Return what sentences call a part's value. A body has no name."""
    if isinstance(part, Parameter):
        return part.name
    return ""


def noun_of(part: Part) -> str:
    """Describe a part, as in "query parameter limit"."""
    if isinstance(part, Content):
        return f"{part.media_type} body"
    if part.location in ("header", "cookie"):
        return f"{part.location} {part.name}"
    return f"{part.location} parameter {part.name}"
