"""Holds a valid request to an HTTP mock, and what it asks of the answer."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from stipula.calls.recorded.call_matcher import Values
from stipula.contract.http import Content, Operation
from stipula.documents.json_types import JsonValue
from stipula.runtime.serving.refusals import Refusal
from stipula.wire.messages import HttpRequest

_PREFERENCE = re.compile(r'\b(code|example)\s*=\s*(?:"([^"]*)"|([^,;]*?)\s*(?:[,;]|$|(?=\s\w+=)))')


class Preference(NamedTuple):
    """What a `Prefer` header asks for."""

    status: int | None = None
    example: str | None = None

    @property
    def is_stated(self) -> bool:
        return self.status is not None or self.example is not None


@dataclass(frozen=True)
class MockCall:
    """A request that the contract accepts, with its operation and the values read from it."""

    operation: Operation
    request: HttpRequest
    values: Values
    """What was sent, by the names of the operation's sides."""
    preference: Preference

    @property
    def accept(self) -> str | None:
        return self.request.header("accept")

    @property
    def content(self) -> Content | None:
        """The content that the body was sent as."""
        if self.operation.body is None:
            return None
        for content in self.operation.body.content.values():
            if content.side.name in self.values:
                return content
        return None

    @property
    def body(self) -> JsonValue:
        content = self.content
        if content is None:
            return None
        body: JsonValue = self.values[content.side.name]
        return body

    def list_parameters(self, location: str) -> dict[str, JsonValue]:
        """Give the values that were sent in one location, by their names."""
        return {
            parameter.name: self.values[parameter.side.name]
            for parameter in self.operation.parameters.values()
            if parameter.location == location and parameter.side.name in self.values
        }

    def find_input(self, key: str) -> JsonValue:
        """Give the value of a side, or of the field that a key `body NAME` names."""
        body = self.body
        if key.startswith("body ") and isinstance(body, dict):
            return body.get(key.removeprefix("body "))
        return self.values.get(key)


def read_preference(header: str | None) -> Preference:
    """Read `Prefer: code=404, example=gone`. Other preferences are not meant for a mock."""
    stated = {found[1]: found[2] or found[3] for found in _PREFERENCE.finditer(header or "")}
    code = stated.get("code")
    if code is None:
        return Preference(None, stated.get("example"))
    if not re.fullmatch("[2-5][0-9][0-9]", code):
        raise Refusal(400, f"Prefer: code={code} names no status.")
    return Preference(int(code), stated.get("example"))
