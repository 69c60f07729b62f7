"""From a response to its typed result, or to the typed error of its status."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic import ValidationError

from stipula.serialising.media import best_status
from stipula.serialising.sequences import SequenceReader, open_sequence

from .routes import OperationRoute, RouteResponse
from .sides import SideType, SideTypes

_SHOWN_CHARACTERS = 300


class ApiError(Exception):
    """A response that is no result. A status that the contract lists has a subclass of its own.

    The message names the operation and never the URL, which may hold a key.
    """

    body: Any = None
    """Typed in each subclass, and otherwise None."""

    def __init__(self, message: str, response: httpx2.Response) -> None:
        super().__init__(message, response)
        self.response = response
        self.status = response.status_code

    def __str__(self) -> str:
        return str(self.args[0])


class UnexpectedResponseError(ApiError):
    """The contract does not list this status, or the body breaks what it lists."""


@dataclass(frozen=True)
class Incoming:
    """The response to one call."""

    route: OperationRoute
    response: httpx2.Response
    sides: SideTypes
    errors: Mapping[str, type[ApiError]]

    @property
    def listed(self) -> RouteResponse | None:
        responses = self.route["responses"]
        return responses.get(best_status(responses, self.response.status_code) or "")

    @property
    def is_result(self) -> bool:
        if (listed := self.listed) is None:
            return False
        return listed["is_result"] and (self.response.is_success or not listed["error"])

    def result(self) -> Any:
        """Of a response that has been read."""
        if (listed := self.listed) is None or not (self.is_result or listed["error"]):
            raise UnexpectedResponseError(self._message(self._excerpt()), self.response)
        with self.reading():
            body = self._body(listed)
        if self.is_result:
            return body
        if self.response.is_success:  # A `default` that describes the errors.
            raise UnexpectedResponseError(self._message(self._excerpt()), self.response)
        error = self.errors[listed["error"] or ""](self._message(self._excerpt()), self.response)
        error.body = body
        raise error

    def stream(self) -> "ItemStream":
        return ItemStream(self, open_sequence(self.listed["media_type"] if self.listed else ""))

    def typed_items(self, items: list[Any]) -> list[Any]:
        side_type = self.listed and self._side_type(self.listed)
        return side_type.read(items) if side_type and items else items

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:  # pydantic's and json's errors are both.
            message = self._message(f"with a body that breaks the contract: {error}")
            raise UnexpectedResponseError(message, self.response) from error

    def _body(self, listed: RouteResponse) -> Any:
        form, side_type, response = listed["form"], self._side_type(listed), self.response
        if form is None or form == "bytes":
            return form and response.content
        if form == "sequence":
            stream = self.stream()
            return stream.feed(response.content) + stream.close()
        if side_type is None:
            return json.loads(response.content) if form == "json" else response.text
        if form == "json":
            return side_type.read_json(response.content)
        try:
            return side_type.read(response.text)
        except ValidationError:  # A number or a boolean, as text.
            return side_type.read_json(response.text)

    def _side_type(self, listed: RouteResponse) -> SideType | None:
        return self.sides.side(self.route["subject"], listed["side"]) if listed["side"] else None

    def _excerpt(self) -> str:
        return repr(self.response.text[:_SHOWN_CHARACTERS]) if self.response.content else ""

    def _message(self, detail: str) -> str:
        return f"{self.route['subject']} answered {self.response.status_code} {detail}".rstrip()


class ItemStream:
    def __init__(self, incoming: Incoming, reader: SequenceReader) -> None:
        self._incoming = incoming
        self._reader = reader

    def feed(self, data: bytes) -> list[Any]:
        with self._incoming.reading():
            return self._incoming.typed_items(self._reader.feed(data))

    def close(self) -> list[Any]:
        with self._incoming.reading():
            return self._incoming.typed_items(self._reader.close())
