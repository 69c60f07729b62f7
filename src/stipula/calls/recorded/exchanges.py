"""Defines an exchange: one call and its answer, as a recording holds it."""

import re
from datetime import UTC, datetime
from typing import Any, Required, TypedDict

from stipula.documents.json_types import JsonArray, JsonValue

FORMAT = 1

_HTTP_SUBJECT = re.compile(r"[A-Z-]+ (?:/|https?://)")
_FIRST_ERROR_STATUS = 400


class Exchange(TypedDict, total=False):
    """One line of a recording. `schemas/calls.json` describes each key.

    It stays the dictionary that the parser made, because a recording may hold millions.
    """

    format: int
    time: str
    subject: Required[str]
    input: Required[Any]
    output: Any
    structured: bool
    content: JsonArray
    isError: bool
    error: JsonValue
    mayBeMasked: bool
    """Reading adds this key, which spares the exchanges without it a search for masks."""


def make_exchange(subject: str, sent: JsonValue) -> Exchange:
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return Exchange(format=FORMAT, time=time, subject=subject, input=sent)


def is_http_call(exchange: Exchange) -> bool:
    return bool(_HTTP_SUBJECT.match(exchange["subject"]))


def has_succeeded(exchange: Exchange) -> bool:
    """Tell whether the server is known to have carried the call out."""
    if "output" not in exchange or exchange.get("isError") or exchange.get("error") is not None:
        return False
    output = exchange["output"]
    if is_http_call(exchange) and is_http_response(output):
        return bool(output["status"] < _FIRST_ERROR_STATUS)
    return True


def is_http_response(output: JsonValue) -> bool:
    """Tell a whole response from the bare body of a 200, which a recording may also hold."""
    if not isinstance(output, dict) or type(output.get("status")) is not int:
        return False
    return output.keys() <= {"status", "headers", "body", "base64"}
