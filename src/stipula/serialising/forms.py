"""Writes an object as a form: URL-encoded, or in parts."""

import secrets
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from .media import syntax_of
from .styles import Encoding, escape, json_text, plain_text, styled_fields, write_styled

_NAME_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class File(NamedTuple):
    """A file in a form, for a server that looks at its name or its type."""

    content: bytes
    name: str
    media_type: str = ""


def write_form(value: Mapping[str, Any], encodings: Mapping[str, Encoding]) -> str:
    """As `application/x-www-form-urlencoded`."""
    fields: list[str] = []
    for name, field in value.items():
        encoding = encodings.get(name, Encoding())
        if encoding.style:
            fields.append(write_styled("query", name, field, encoding))
        else:
            texts = (_text(item, encoding) for item in _items(field, encoding))
            fields += (f"{escape(name)}={escape(text)}" for text in texts)
    return "&".join(filter(None, fields))


def write_multipart(
    value: Mapping[str, Any], encodings: Mapping[str, Encoding], files: Collection[str] = ()
) -> tuple[str, bytes]:
    """The boundary and the body. `bytes`, and the fields named in `files`, are sent as files."""
    parts = [
        part
        for name, field in value.items()
        for part in _parts(name, field, encodings.get(name, Encoding()), name in files)
    ]
    boundary = "boundary"  # the same each time, where the content allows
    while any(f"--{boundary}".encode() in part for part in parts):
        boundary = secrets.token_hex(16)
    line = f"--{boundary}".encode()
    return boundary, b"".join(
        [*(b"%s\r\n%s\r\n" % (line, part) for part in parts), line, b"--\r\n"]
    )


def _parts(name: str, field: Any, encoding: Encoding, is_file: bool) -> Iterator[bytes]:
    if encoding.style and not is_file:
        yield from (_part(key, text) for key, text in styled_fields(name, field, encoding))
        return
    listed = (encoding.media_type or "").partition(",")[0].strip()
    media_type = "" if "*" in listed else listed
    for item in _items(field, encoding):
        if isinstance(item, File | bytes) or (is_file and isinstance(item, str)):
            content, file_name, own = item if isinstance(item, File) else (item, name, "")
            yield _part(name, content, own or media_type or "application/octet-stream", file_name)
        else:
            usual = "application/json" if isinstance(item, dict | list) else ""
            yield _part(name, _text(item, encoding), media_type or usual)


def _part(name: str, content: str | bytes, media_type: str = "", file_name: str = "") -> bytes:
    name = name.translate(_NAME_ESCAPES)
    head = f'Content-Disposition: form-data; name="{name}"'
    if file_name:
        head += f'; filename="{file_name.translate(_NAME_ESCAPES)}"'
    if media_type:
        head += f"\r\nContent-Type: {media_type.translate(_NAME_ESCAPES)}"
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    return f"{head}\r\n\r\n".encode() + data


def is_json_field(encoding: Encoding) -> bool:
    """Whether the field as a whole is one JSON text."""
    return syntax_of((encoding.media_type or "").partition(",")[0].strip()) == "json"


def _items(field: Any, encoding: Encoding) -> list[Any]:
    return field if isinstance(field, list) and not is_json_field(encoding) else [field]


def _text(item: Any, encoding: Encoding) -> str:
    item = item.content if isinstance(item, File) else item
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    return json_text(item) if is_json_field(encoding) else plain_text(item)
