"""Reads a response as its typed result, or raises the typed error of its status."""

import codecs
import json
from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic import ValidationError
from pydantic_core import from_json

from ....serialising.media import (
    best_media_type,
    best_status,
    charset_of,
    media_type_of,
    syntax_of,
)
from ....serialising.sequences import is_sequence, read_sequence
from .calls import Call
from .errors import ApiError, UnexpectedResponseError, make_error, quote_body
from .routes import RouteContent, RouteResponse
from .sides import SideType, log_misfits, logger

# The forms that can hold a reply whose media type is not listed, by its syntax.
_NEAREST_FORMS = {"json": ("json",), "text": ("text", "json"), "opaque": ("bytes",)}


class Reply:
    """The response to one call. How its body is read depends on its `Content-Type`."""

    def __init__(
        self, call: Call, response: httpx2.Response, errors: Mapping[str, type[ApiError]]
    ) -> None:
        self.call = call
        self.response = response
        self._errors = errors
        self._content_type: str = response.headers.get("content-type", "")
        self.media_type = media_type_of(self._content_type)
        responses = call.route["responses"]
        self.listed = responses.get(best_status(responses, response.status_code) or "")
        if call.settings.lenient and response.is_success and not self.is_result:
            self.log(f"the contract lists no such success as {response.status_code}")
            self.listed = next(each for each in responses.values() if each["is_result"])

    @property
    def is_result(self) -> bool:
        if self.listed is None or not self.listed["is_result"]:
            return False
        # A `default` that stands alone describes the successes and the errors alike.
        return self.response.is_success or not self.listed["error"]

    def read_result(self) -> Any:
        """Give the result of a response whose body has arrived, or raise its error."""
        listed = self.listed
        if listed is not None and self.is_result:
            return self._read_body(listed)
        if listed is None or not listed["error"] or self.response.is_success:
            raise self.make_unexpected(quote_body(self.response))
        body = self._read_body(listed)
        kind = self._errors[listed["error"]]
        subject = self.call.route["subject"]
        raise make_error(kind, subject, self.response, quote_body(self.response), body)

    def choose_content(self, contents: list[RouteContent]) -> RouteContent:
        """Find the content of the reply's media type, or else the nearest to it."""
        by_media_type = {content["media_type"]: content for content in contents}
        listed = best_media_type(by_media_type, self.media_type)
        if self.media_type and listed:
            return by_media_type[listed]

        # Servers mislabel what they send, as when `application/problem+json` is listed as JSON.
        streams = self.call.streams or is_sequence(self.media_type)
        alike = [each for each in contents if (each["form"] == "sequence") == streams] or contents
        nearest_forms = _NEAREST_FORMS.get(syntax_of(self.media_type), ())
        for content in alike:
            if self.media_type and content["form"] in nearest_forms and not content["restates"]:
                return content
        return alike[0]

    def read_value(self, content: RouteContent, value: Any) -> Any:
        """Give a JSON value its type. A lenient client keeps and logs what does not fit."""
        side_type = self._find_type(content)
        if side_type is None:
            return value
        if not self.call.settings.lenient:
            return side_type.read(value)
        typed, misfits = side_type.read_leniently(value)
        log_misfits(self.call.route["subject"], misfits)
        return typed

    def make_unexpected(self, detail: str) -> ApiError:
        subject = self.call.route["subject"]
        return make_error(UnexpectedResponseError, subject, self.response, detail)

    def make_broken(self, error: ValueError) -> ApiError:
        return self.make_unexpected(f"with a body that breaks the contract: {error}")

    def log(self, fault: str) -> None:
        logger.warning("%s: %s", self.call.route["subject"], fault)

    def _read_body(self, listed: RouteResponse) -> Any:
        if not listed["contents"]:
            return None
        content = self.choose_content(listed["contents"])
        if content["form"] == "sequence" and self.is_result:
            raise self.make_unexpected(
                "with a stream, which only its method ending in _stream reads"
            )
        if content["restates"] and content["form"] == "text":
            # ASP.NET lists `text/plain` beside JSON, and sends JSON text under both.
            content = listed["contents"][0]
        try:
            return self._read_content(content)
        except ValueError as error:  # pydantic's and json's errors are both.
            if not self.call.settings.lenient:
                raise self.make_broken(error) from error
        return self._read_leniently(content)

    def _read_content(self, content: RouteContent) -> Any:
        form = content["form"]
        if form == "bytes":
            return self.response.content
        if form == "sequence":
            items = read_sequence(content["media_type"], self.response.content)
            return self.read_value(content, items)

        is_range = "*" in content["media_type"]
        syntax = syntax_of(self.media_type)
        if form == "text" or (is_range and syntax == "text"):
            return self._read_text(content)
        try:
            return self._read_json(content)
        except ValueError:
            # Where any value or any media type is listed, what is not JSON fits too.
            takes_anything = not content["types"] and syntax != "json"
            takes_text = is_range and "string" in content["types"]
            if (takes_anything or takes_text) and self._is_not_json():
                return self._read_raw()
            raise

    def _read_json(self, content: RouteContent) -> Any:
        data = self._encode_json_as_utf8()
        side_type = self._find_type(content)
        if side_type is None:
            return json.loads(data)
        return side_type.read_json(data)

    def _read_text(self, content: RouteContent) -> Any:
        text = self._decode()
        side_type = self._find_type(content)
        if side_type is None or _has_stray_bytes(text):
            return text
        try:
            return side_type.read(text)
        except ValidationError:
            # A number, a boolean or a structure is written as its JSON text.
            return side_type.read_json(text)

    def _read_leniently(self, content: RouteContent) -> Any:
        if not self.response.content:
            self.log("the body is empty")
            return None
        if self._is_not_json():
            self.log("the body is kept as it came, since it does not fit")
            return self._read_raw()
        data = self._encode_json_as_utf8()
        side_type = self._find_type(content)
        if side_type is None:
            return json.loads(data)
        typed, misfits = side_type.read_json_leniently(data)
        log_misfits(self.call.route["subject"], misfits)
        return typed

    def _read_raw(self) -> str | bytes:
        if syntax_of(self.media_type) in ("text", "json"):
            return self._decode()
        return self.response.content

    def _is_not_json(self) -> bool:
        try:
            from_json(self._encode_json_as_utf8(), allow_inf_nan=False)
        except ValueError:
            return True
        return False

    def _encode_json_as_utf8(self) -> bytes:
        """JSON is UTF-8 whatever its label says. The label counts only for bytes that are not."""
        data = self.response.content.removeprefix(codecs.BOM_UTF8)
        if charset_of(self._content_type) == "utf-8":
            return data
        if b"\0" not in data and not _has_stray_bytes(data.decode(errors="surrogateescape")):
            return data
        return self._decode().encode(errors="surrogateescape")

    def _decode(self) -> str:
        """A byte that is no text becomes a lone surrogate, from which it can be restored."""
        data = self.response.content
        try:
            return data.decode(charset_of(self._content_type), "surrogateescape")
        except (LookupError, UnicodeError):
            return data.decode(errors="surrogateescape")

    def _find_type(self, content: RouteContent) -> SideType | None:
        if content["side"] is None:
            return None
        return self.call.settings.sides.side(self.call.route["subject"], content["side"])


def _has_stray_bytes(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
