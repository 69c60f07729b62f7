"""Checks a call's body, and writes it in the media type that the caller means."""

import io
import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

from pydantic import MISSING, BaseModel
from pydantic_core import to_json, to_jsonable_python

from ....serialising.bodies import Payload, write_payload
from ....serialising.forms import File, is_json_field
from ....serialising.media import best_media_type, charset_of, syntax_of
from ....serialising.styles import Encoding, plain_text, require_separable, would_vanish
from .routes import OperationRoute, RouteBody, RouteContent, read_encodings
from .sides import SideType, SideTypes, given

Upload: TypeAlias = bytes | File | Path | IO[bytes]
"""The content of a file. A path or an open file is read whole before the call is sent."""

_UPLOADS = (bytes, bytearray, File, Path, io.IOBase)
_FORMS = ("form", "multipart")
# What is sent where the contract lists a range, and the caller names no media type.
_USUAL_MEDIA_TYPES = {
    "json": "application/json",
    "text": "text/plain",
    "multipart": "multipart/mixed",
}


def write_body(
    route: OperationRoute, sides: SideTypes, values: Mapping[str, Any], content_type: str | None
) -> Payload | None:
    """Write `values["body"]`, or the form in `values["fields"]`. Give None if there is no body.

    `content_type` is a header that the caller has set, which chooses as `media_type` does.
    """
    body = route["body"]
    if body is None:
        return None
    value = _find_value(body, values)
    if value is MISSING:
        return None

    media_type = given(values).get("media_type")
    content = _choose_content(body["contents"], value, media_type or content_type)
    if media_type and not _can_label(content, media_type):
        listed = " or ".join([each["media_type"] for each in body["contents"]])
        raise ValueError(f"{route['subject']} takes {listed}, not {media_type}")

    side_type = None
    if content["side"]:
        side_type = sides.side(route["subject"], content["side"])
    return _write_content(content, side_type, value, media_type or _name_media_type(content, value))


def _find_value(body: RouteBody, values: Mapping[str, Any]) -> Any:
    value = values.get("body", MISSING)
    fields = values.get("fields", MISSING)
    if value is None and not body["required"] and not _takes_null(body["contents"][0]):
        value = MISSING

    has_fields = fields is not MISSING and any(each is not None for each in fields.values())
    if value is not MISSING and has_fields:
        raise TypeError("give either the whole body or the fields of the form, not both")
    if value is MISSING and (has_fields or body["required"]):
        return fields
    return value


def _takes_null(content: RouteContent) -> bool:
    return content["form"] == "json" and (not content["types"] or "null" in content["types"])


def _choose_content(
    contents: list[RouteContent], value: object, media_type: str | None
) -> RouteContent:
    """Go by the media type that the caller names, or else by the kind of the value."""
    if len(contents) == 1:
        return contents[0]
    if media_type:
        by_media_type = {content["media_type"]: content for content in contents}
        listed = best_media_type(by_media_type, media_type)
        if listed:
            return by_media_type[listed]
    for content in contents:
        if _takes_kind_of(content, value):
            return content
    return contents[0]


def _takes_kind_of(content: RouteContent, value: object) -> bool:
    if isinstance(value, _UPLOADS):
        return content["form"] == "bytes"
    if content["form"] == "bytes":
        return isinstance(value, str)
    if isinstance(value, Mapping | BaseModel):
        kind = "object"
    elif isinstance(value, list | tuple):
        kind = "array"
    elif isinstance(value, str):
        kind = "string"
    else:
        return True
    if content["form"] == "text":
        return kind == "string"
    return not content["types"] or kind in content["types"]


def _can_label(content: RouteContent, media_type: str) -> bool:
    """Only the caller knows what bytes hold, so those may go under any media type."""
    return content["form"] == "bytes" or bool(best_media_type([content["media_type"]], media_type))


def _name_media_type(content: RouteContent, value: object) -> str:
    listed = content["media_type"]
    if "*" not in listed:
        return listed
    if isinstance(value, File) and value.media_type:
        return value.media_type
    return _USUAL_MEDIA_TYPES.get(content["form"], "application/octet-stream")


def _write_content(
    content: RouteContent, side_type: SideType | None, value: Any, media_type: str
) -> Payload:
    form: str = content["form"]
    if form == "json" and syntax_of(media_type) in (*_FORMS, "text"):
        # The contract lists `*/*`, and the caller has chosen something other than JSON.
        form = syntax_of(media_type)

    if form in ("bytes", "text") and isinstance(value, _UPLOADS):
        return Payload(media_type, _read_upload(value, "body").content)
    if form == "bytes":
        if not isinstance(value, str):
            raise TypeError(f"a body in {media_type} must be bytes, not {type(value).__name__}")
        return Payload(media_type, value.encode(charset_of(media_type)))
    if form == "json" and side_type:
        return Payload(media_type, side_type.write_json(value))
    if form == "json":
        return Payload(media_type, to_json(value))
    if form == "text":
        return _write_text(plain_text(_check(side_type, value)), media_type)
    if form == "sequence":
        return write_payload(media_type, form, _check(side_type, value), {})
    return _write_form(content, _check_fields(content, side_type, value), media_type, form)


def _check(side_type: SideType | None, value: Any) -> Any:
    """Give a value as JSON, after checking it if there is a schema."""
    if side_type is None:
        return to_jsonable_python(value)
    return side_type.write(value)


def _write_text(text: str, media_type: str) -> Payload:
    if "charset=" not in media_type.lower():
        media_type += "; charset=utf-8"
    return Payload(media_type, text.encode(charset_of(media_type), "surrogateescape"))


def _write_form(
    content: RouteContent, fields: dict[str, Any], media_type: str, form: str
) -> Payload:
    encodings = read_encodings(content["fields"])
    location = {"form": "query", "multipart": "part"}[form]
    sent = {}
    for name, value in fields.items():
        if value is None:
            # A form has no way to write null.
            continue
        encoding = encodings.get(name, Encoding())
        # In a URL-encoded form, a field of JSON is one text, even if it is an empty array.
        is_one_text = form == "form" and is_json_field(encoding)
        is_required = name in content["required_fields"]
        if is_required and not is_one_text and would_vanish(value, encoding):
            value = ""
        if name not in content["files"]:
            require_separable(location, name, value, encoding)
        sent[name] = value
    return write_payload(media_type, form, sent, encodings, content["files"])


def _check_fields(content: RouteContent, side_type: SideType | None, value: Any) -> dict[str, Any]:
    """Check a form. Its schema sees a file as a string with one character for each byte."""
    if not isinstance(value, Mapping):
        return dict(_check(side_type, value))

    shown: dict[str, Any] = {}
    files: dict[str, File | list[File]] = {}
    for name, member in value.items():
        if isinstance(member, _UPLOADS):
            file = _read_upload(member, name)
            files[name] = file
            shown[name] = file.content.decode("latin-1")
        elif _is_list_of_uploads(member):
            listed = [_read_upload(item, name) for item in member]
            files[name] = listed
            shown[name] = [file.content.decode("latin-1") for file in listed]
        elif member is not None or name in content["required_fields"]:
            shown[name] = member
    checked: dict[str, Any] = _check(side_type, shown)
    return checked | files


def _is_list_of_uploads(member: object) -> bool:
    if not isinstance(member, list | tuple):
        return False
    return any(isinstance(item, _UPLOADS) for item in member)


def _read_upload(upload: Any, field_name: str) -> File:
    """A file that has no name of its own is named after its field."""
    if isinstance(upload, File):
        return upload
    if isinstance(upload, str):
        return File(upload.encode(), field_name)
    if isinstance(upload, bytes | bytearray):
        return File(bytes(upload), field_name)

    if isinstance(upload, Path):
        data = upload.read_bytes()
    else:
        data = upload.read()
    if not isinstance(data, bytes):
        raise TypeError(f"open the file for {field_name} in binary mode")
    name = getattr(upload, "name", None)
    if not isinstance(name, str):
        return File(data, field_name)
    return File(data, Path(name).name, mimetypes.guess_type(name)[0] or "")
