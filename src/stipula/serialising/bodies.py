"""Writes a value as the body of a request or a response."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .forms import write_form, write_multipart
from .sequences import write_sequence
from .styles import Encoding, json_text, plain_text


class Payload(NamedTuple):
    """A body as it is sent."""

    content_type: str
    data: bytes


def write_payload(
    media_type: str,
    syntax: str,
    value: object,
    encodings: Mapping[str, Encoding],
    files: Collection[str] = (),
) -> Payload:
    """Write `value` in a syntax. One that the syntax cannot hold is written as plain text.

    `encodings` and `files` describe the fields of a form.
    """
    if syntax == "multipart" and isinstance(value, dict):
        multipart = write_multipart(value, encodings, files)
        return Payload(f"{media_type}; boundary={multipart.boundary}", multipart.data)

    if syntax == "json":
        text = json_text(value)
    elif syntax == "sequence" and isinstance(value, list):
        text = write_sequence(media_type, value)
    elif syntax == "form" and isinstance(value, dict):
        text = write_form(value, encodings)
    else:
        text = plain_text(value)
    return Payload(media_type, text.encode(errors="surrogateescape"))
