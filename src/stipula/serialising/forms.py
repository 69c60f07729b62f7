"""Writes an object as a form, either URL-encoded or in parts."""

import secrets
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .media import syntax_of
from .styles import Encoding, escape, json_text, list_styled_fields, plain_text, write_styled

# These are the escapes that browsers use in the headers of a part.
_HEADER_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
_USUAL = Encoding()


class File(NamedTuple):
    """A file in a form, for a server that looks at its name or its type."""

    content: bytes
    name: str
    media_type: str = ""


class Multipart(NamedTuple):
    """A body in parts, and the boundary that its `Content-Type` must name."""

    boundary: str
    data: bytes


def write_form(value: Mapping[str, Any], encodings: Mapping[str, Encoding]) -> str:
    """Write an object as `application/x-www-form-urlencoded`."""
    fields: list[str] = []
    for name, member in value.items():
        encoding = encodings.get(name, _USUAL)
        if encoding.style:
            fields.append(write_styled("query", name, member, encoding))
            continue
        items = [member]
        if isinstance(member, list) and not is_json_field(encoding):
            items = member
        fields += [f"{escape(name)}={escape(_write_item(item, encoding))}" for item in items]
    return "&".join([field for field in fields if field])


def write_multipart(
    value: Mapping[str, Any], encodings: Mapping[str, Encoding], files: Collection[str] = ()
) -> Multipart:
    """Write an object in parts. `bytes`, and the fields named in `files`, are sent as files."""
    parts: list[bytes] = []
    for name, member in value.items():
        parts += _write_parts(name, member, encodings.get(name, _USUAL), is_file=name in files)

    # The same value gives the same bytes, unless it holds the usual boundary.
    boundary = "boundary"
    while any(f"--{boundary}".encode() in part for part in parts):
        boundary = secrets.token_hex(16)

    line = f"--{boundary}".encode()
    framed = [line + b"\r\n" + part + b"\r\n" for part in parts]
    return Multipart(boundary, b"".join(framed) + line + b"--\r\n")


def is_json_field(encoding: Encoding) -> bool:
    """Tell whether a field is written as JSON text, whatever its type."""
    return syntax_of(_read_first_media_type(encoding)) == "json"


def _read_first_media_type(encoding: Encoding) -> str:
    """Return the first of an encoding's media types, which have commas between them."""
    return (encoding.media_type or "").partition(",")[0].strip()


def _write_parts(name: str, member: Any, encoding: Encoding, *, is_file: bool) -> list[bytes]:
    """Write one field. An array becomes a part for each item, in the encoding's media type."""
    if encoding.style and not is_file:
        fields = list_styled_fields(name, member, encoding)
        return [_write_part(field.name, field.text) for field in fields]

    listed = _read_first_media_type(encoding)
    if "*" in listed:
        listed = ""
    if not isinstance(member, list):
        member = [member]

    parts = []
    for item in member:
        if is_file and isinstance(item, str):
            item = item.encode(errors="surrogateescape")
        if isinstance(item, bytes):
            item = File(item, name)
        if isinstance(item, File):
            media_type = item.media_type or listed or "application/octet-stream"
            parts.append(_write_part(name, item.content, media_type, item.name))
        elif isinstance(item, dict | list):
            parts.append(_write_part(name, json_text(item), listed or "application/json"))
        else:
            parts.append(_write_part(name, _write_item(item, encoding), listed))
    return parts


def _write_part(
    name: str, content: str | bytes, media_type: str = "", file_name: str = ""
) -> bytes:
    head = f'Content-Disposition: form-data; name="{name.translate(_HEADER_ESCAPES)}"'
    if file_name:
        head += f'; filename="{file_name.translate(_HEADER_ESCAPES)}"'
    if media_type:
        head += f"\r\nContent-Type: {media_type.translate(_HEADER_ESCAPES)}"
    if isinstance(content, str):
        content = content.encode(errors="surrogateescape")
    return f"{head}\r\n\r\n".encode() + content


def _write_item(item: object, encoding: Encoding) -> str:
    if isinstance(item, File):
        item = item.content
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    if is_json_field(encoding):
        return json_text(item)
    return plain_text(item)
