"""Turns what a method gives into a response, and lets out only what the contract lists."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

from pydantic import MISSING
from pydantic_core import from_json, to_json

from ....serialising.bodies import Payload, write_payload
from ....serialising.forms import File
from ....serialising.media import best_media_type, best_status, charset_of, negotiate
from ....serialising.requests import write_value
from ....serialising.sequences import EVENT_STREAM, write_sequence
from ....serialising.styles import Encoding, plain_text
from ...clients.runtime.routes import OperationRoute, RouteContent, RouteResponse, read_encodings
from ...runtime.dumping import Written
from .bindings import Sides

_Body_co = TypeVar("_Body_co", covariant=True)
_Item = TypeVar("_Item")

Stream: TypeAlias = Iterable[_Item] | AsyncIterable[_Item]
"""The items of a response, which are sent as they come. A generator of either kind is one."""
Download: TypeAlias = bytes | File | Stream[bytes]
"""A body that is not read as a value. A `File` brings its media type with it."""

_EVENT_FIELDS = {"data", "event", "id", "retry"}
# What is sent where the contract lists a range, and the method names no media type.
_USUAL_MEDIA_TYPES = {"json": "application/json", "text": "text/plain"}


class Reply(Generic[_Body_co]):
    """A result with its status, its headers or its media type, where the body does not say all.

    A header that the contract lists is checked. Any other is text, or a list of texts to repeat.
    """

    def __init__(
        self,
        body: _Body_co,
        *,
        status: int | None = None,
        headers: Mapping[str, Any] | None = None,
        media_type: str | None = None,
    ) -> None:
        self.body = body
        self.status = status
        self.media_type = media_type
        self.headers: dict[str, Any] = {}
        for name, value in (headers or {}).items():
            self.set_header(name, value)

    def set_header(self, name: str, value: Any) -> None:
        if value is not MISSING:
            self.headers[name.lower()] = value


Result: TypeAlias = _Item | Reply[_Item] | Awaitable[_Item | Reply[_Item]]
"""What the method of an operation returns, plain or `async`: a body, alone or in a `Reply`."""


class InvalidReplyError(ValueError):
    """What a method gave is none of the responses that its operation lists."""


class ItemSource(NamedTuple):
    items: Stream[Any]
    write_item: Callable[[Any], bytes]
    """It raises `ValueError` for an item that breaks the contract."""
    is_events: bool


class Outgoing(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes | ItemSource


class _Choice(NamedTuple):
    """One way to answer: a listed response, in one of its media types if it has a body."""

    key: str
    response: RouteResponse
    content: RouteContent | None


class ReplyWriter:
    """Writes the responses of one operation."""

    def __init__(self, route: OperationRoute, sides: Sides) -> None:
        self._responses = route["responses"]
        self._sides = sides
        self._choices: dict[str, list[_Choice]] = {}
        self._results: list[_Choice] = []
        for key, response in sorted(self._responses.items()):
            choices = [_Choice(key, response, content) for content in response["contents"]]
            self._choices[key] = choices or [_Choice(key, response, None)]
            if response["is_result"]:
                self._results += self._choices[key]

    def write(self, reply: Reply[Any], accept: str | None) -> Outgoing:
        """Send `reply` as the first response that it fits, or raise `ValueError`."""
        choices = self._results
        if reply.status is not None:
            key = best_status(self._responses, reply.status)
            if key is None or not 200 <= reply.status <= 599:
                raise InvalidReplyError(f"the contract does not list the status {reply.status}")
            choices = self._choices[key]
        choices = [choice for choice in choices if _can_carry(choice.content, reply)]
        if not choices:
            kind = type(reply.body).__name__
            raise InvalidReplyError(f"no listed response carries a {kind} in this media type")
        if len(choices) == 1:
            return self._write_choice(choices[0], reply)

        faults: list[ValueError] = []
        for choice in self._rank(choices, reply.body, accept):
            try:
                return self._write_choice(choice, reply)
            except ValueError as fault:
                faults.append(fault)
        raise faults[0]

    def _rank(self, choices: list[_Choice], body: object, accept: str | None) -> list[_Choice]:
        """Put first the responses of the body's own class, and then the caller's favourite type."""
        listed = [choice.content["media_type"] for choice in choices if choice.content]
        favourite = negotiate(listed, accept)

        def distance(choice: _Choice) -> tuple[bool, bool]:
            if choice.content is None:
                return False, False
            side = choice.content["side"]
            is_own_class = side is not None and type(body) in self._sides.find_type(side).members
            is_own_class |= isinstance(body, str)  # A text fits any of its media types alike.
            return not is_own_class, choice.content["media_type"] != favourite

        return sorted(choices, key=distance)

    def _write_choice(self, choice: _Choice, reply: Reply[Any]) -> Outgoing:
        status = reply.status or _lowest_status(choice.key)
        headers: list[tuple[str, str]] = []
        if reply.headers or choice.response["headers"]:
            headers = self._write_headers(choice.response, reply.headers)
        content = choice.content
        if content is None:
            return Outgoing(status, headers, b"")

        media_type = _name_media_type(content, reply)
        body: bytes | ItemSource
        if content["form"] == "sequence":
            is_events = media_type.startswith(EVENT_STREAM)
            body = ItemSource(reply.body, partial(self._write_item, content), is_events)
        elif content["form"] == "bytes" and not isinstance(reply.body, bytes | str | File | None):
            body = ItemSource(reply.body, _require_bytes, is_events=False)
        else:
            media_type, body = self._write_whole(content, media_type, reply.body)
        headers.append(("content-type", media_type))
        return Outgoing(status, headers, body)

    def _write_whole(self, content: RouteContent, media_type: str, value: Any) -> Payload:
        form = content["form"]
        if form == "json":
            return Payload(media_type, self._dump(content["side"], value).text)
        if form == "bytes" and isinstance(value, File):
            return Payload(media_type, value.content)
        if form == "bytes" and not isinstance(value, str):
            return Payload(media_type, value or b"")

        plain = self._dump(content["side"], value).plain
        if form in ("form", "multipart"):
            encodings = read_encodings(content["fields"])
            return write_payload(media_type, form, plain, encodings, content["files"])
        if "charset=" not in media_type.lower():
            media_type += "; charset=utf-8"
        return Payload(media_type, plain_text(plain).encode(charset_of(media_type)))

    def _dump(self, side: str | None, value: Any) -> Written:
        if side is not None:
            return self._sides.find_type(side).dump(value)
        text = to_json(value)
        return Written(text, from_json(text, allow_inf_nan=False))

    def _write_item(self, content: RouteContent, item: Any) -> bytes:
        # The side of a stream is the list of its items.
        [plain] = self._dump(content["side"], [item]).plain
        if content["media_type"].startswith(EVENT_STREAM) and not _is_event(plain):
            plain = {"data": plain}
        return write_sequence(content["media_type"], [plain]).encode()

    def _write_headers(
        self, response: RouteResponse, given: Mapping[str, Any]
    ) -> list[tuple[str, str]]:
        values = dict(given)
        if "content-type" in values:
            raise InvalidReplyError("give the Content-Type as media_type, and not as a header")
        written: list[tuple[str, str]] = []
        for header in response["headers"].values():
            name = header["name"].lower()
            if name not in values:
                if header["required"]:
                    raise InvalidReplyError(f"the header {header['name']} is required")
                continue
            value = self._dump(header["side"], values.pop(name)).plain
            encoding = Encoding(*header["encoding"])
            if value is not None:
                written.append((name, write_value("header", name, value, encoding, {})))
        for name, value in values.items():
            texts = cast("list[object]", value) if isinstance(value, list) else [value]
            written += [(name, str(text)) for text in texts]
        return written


def _can_carry(content: RouteContent | None, reply: Reply[Any]) -> bool:
    """Tell by its kind alone whether a body can be sent as this content, or as none."""
    body = reply.body
    if content is None:
        return body is None
    if reply.media_type and not best_media_type([content["media_type"]], reply.media_type):
        return False
    form = content["form"]
    if isinstance(body, bytes | File):
        return form == "bytes"
    if isinstance(body, Iterator | AsyncIterable):
        return form in ("sequence", "bytes")
    if form == "sequence":
        return isinstance(body, list | tuple)
    if form == "bytes":
        # An operation that lists no success may answer with anything, and so with nothing.
        takes_nothing = content["media_type"] == "*/*" and body is None
        return takes_nothing or (isinstance(body, str) and not content["restates"])
    if form == "text" and content["side"] is None:
        return isinstance(body, str)
    return True


def _name_media_type(content: RouteContent, reply: Reply[Any]) -> str:
    listed = content["media_type"]
    if reply.media_type:
        return reply.media_type
    if "*" not in listed:
        return listed
    if isinstance(reply.body, File) and best_media_type([listed], reply.body.media_type):
        return reply.body.media_type or "application/octet-stream"
    usual = _USUAL_MEDIA_TYPES.get(content["form"], "application/octet-stream")
    if not best_media_type([listed], usual):
        raise InvalidReplyError(f"the contract lists {listed}, so the reply needs a media_type")
    return usual


def _lowest_status(key: str) -> int:
    if key == "default":
        return 200
    return int(key.replace("XX", "00"))


def _is_event(item: object) -> bool:
    """Tell an object of an event's fields from a value that is to be an event's data."""
    return isinstance(item, dict) and _EVENT_FIELDS.issuperset(cast("dict[str, Any]", item))


def _require_bytes(chunk: object) -> bytes:
    if not isinstance(chunk, bytes):
        raise InvalidReplyError(f"a download is made of bytes, not of {type(chunk).__name__}")
    return chunk
