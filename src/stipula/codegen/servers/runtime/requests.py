"""Turns a request into the checked keyword arguments of its method."""

import codecs
from collections.abc import Collection
from typing import Any, NamedTuple, cast

from pydantic_core import PydanticSerializationError, to_json

from ....runtime.serving.checking import CallViolation, Check, InvalidCallError, check_call
from ....runtime.serving.refusals import Refusal
from ....serialising.forms import File
from ....serialising.media import best_media_type, media_type_of, syntax_of
from ....serialising.styles import Encoding
from ....wire.reading.bodies import BodyReader, decode_text
from ....wire.reading.multipart import Part, split_parts
from ....wire.reading.parameters import ParameterReader, RequestHead
from ....wire.reading.values import ABSENT, WireError
from ...clients.runtime.routes import OperationRoute, RouteContent, read_encodings
from .bindings import OperationBinding, Sides, list_read_contents
from .methods import spread_object

_UNLABELLED = "application/octet-stream"


class _Body(NamedTuple):
    """A body that has arrived in one of the listed media types."""

    reader: "_ContentReader"
    content_type: str
    data: bytes


class ArgumentReader:
    """Reads the requests of one operation."""

    def __init__(self, route: OperationRoute, binding: OperationBinding, sides: Sides) -> None:
        self._keywords = binding["keywords"]
        self._defaults = dict(binding["defaults"])
        self._required = [key for key, each in route["parameters"].items() if each["required"]]
        self._parameters: dict[str, ParameterReader] = {}
        self._checks: dict[str, Check] = {"body": _read_body}
        for key, parameter in route["parameters"].items():
            self._parameters[key] = ParameterReader(
                parameter["location"],
                parameter["name"],
                Encoding(*parameter["encoding"]),
                read_encodings(parameter["fields"]),
                sides.expect(parameter["side"]),
            )
            if parameter["required"] and self._parameters[key].is_spread_object:
                self._defaults[key] = {}
            if parameter["side"]:
                self._checks[key] = sides.find_type(parameter["side"]).validate_python

        # Neither a parameter nor a credential is a member of an object spread over the query.
        self._own_names = {parameter["name"] for parameter in route["parameters"].values()}
        for credentials in route["security"]:
            self._own_names.update(credential["parameter"] for credential in credentials)

        contents = list_read_contents(route)
        self._contents: dict[str, _ContentReader] = {}
        for content in contents:
            if content["media_type"] in binding["spread_media_types"]:
                # Each keyword has one type, so the preferred form says which fields are files.
                content = content.copy()
                content["files"] = contents[0]["files"]
            self._contents[content["media_type"]] = _ContentReader(content, binding, sides)
        if route["body"] and route["body"]["required"]:
            self._required.append("body")

    def read(self, head: RequestHead, data: bytes) -> dict[str, Any]:
        """Return the arguments. Raise `InvalidCallError`, or `Refusal` for a wrong media type."""
        values = self._read_parameters(head)
        body = self._find_body(head, data)
        if body is not None:
            values["body"] = body

        missing = [key for key in self._required if key not in values]
        checked = check_call(values, self._checks, missing)
        arguments: dict[str, Any] = checked.pop("body", {})
        for key, value in checked.items():
            arguments[self._keywords[key]] = value
        return arguments

    def accepts_parameters(self, head: RequestHead) -> bool:
        try:
            values = self._read_parameters(head)
            check_call(values, self._checks)
        except InvalidCallError:
            return False
        return all(key in values or key == "body" for key in self._required)

    def _read_parameters(self, head: RequestHead) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, reader in self._parameters.items():
            try:
                value = reader.read(head, self._own_names)
                _require_whole_characters(value)
            except WireError as error:
                raise _make_unreadable(key, error) from None
            if value is not ABSENT:
                values[key] = value
            elif key in self._defaults:
                values[key] = self._defaults[key]
        return values

    def _find_body(self, head: RequestHead, data: bytes) -> _Body | None:
        content_type = head.headers.get("content-type")
        if not self._contents or not (data or content_type):
            return None
        content_type = content_type or _UNLABELLED
        listed = best_media_type(self._contents, content_type)
        # An empty form or text is a value. Empty JSON is none, whatever the header says.
        if not data and (listed is None or self._contents[listed].form == "json"):
            return None
        if listed is None:
            raise Refusal(415, f"Content-Type must be {' or '.join(self._contents)}.")
        if head.headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "The body must not be compressed.")
        return _Body(self._contents[listed], content_type, data)


def _read_body(body: _Body) -> dict[str, Any]:
    try:
        return body.reader.read(body.content_type, body.data)
    except WireError as error:
        raise _make_unreadable("body", error) from None


class _ContentReader:
    """Reads the bodies of one media type."""

    def __init__(self, content: RouteContent, binding: OperationBinding, sides: Sides) -> None:
        self.form = content["form"]
        self._content = content
        self._binding = binding
        self._type = sides.find_type(content["side"]) if content["side"] else None
        self._expected = sides.expect(content["side"])
        self._reader = BodyReader(self._expected, read_encodings(content["fields"]))

    def read(self, content_type: str, data: bytes) -> dict[str, Any]:
        """Return the arguments that a body gives: `body`, or a form's fields, and `media_type`."""
        keywords = self._binding["keywords"]
        if self._content["media_type"] in self._binding["spread_media_types"]:
            arguments = self._spread_form(content_type, data)
        else:
            arguments = {keywords["body"]: self._read_whole(content_type, data)}
        if "media_type" in keywords:
            # Bytes cannot be read without their `boundary` or `charset`.
            is_raw = self.form == "bytes"
            named = content_type if is_raw else media_type_of(content_type)
            arguments[keywords["media_type"]] = named
        return arguments

    def _read_whole(self, content_type: str, data: bytes) -> Any:
        syntax: str = self.form
        if syntax == "bytes":
            return data
        if syntax == "json" and "*" in self._content["media_type"]:
            # A range takes the same value in whichever syntax it can be read from.
            syntax = syntax_of(media_type_of(content_type)).replace("opaque", "json")
        if syntax == "json" and self._type is not None:
            return self._type.validate_json(data.removeprefix(codecs.BOM_UTF8))

        value: Any
        if syntax in ("form", "multipart"):
            value, _ = self._read_form(syntax, content_type, data)
        else:
            value = self._reader.read(syntax, content_type, data)
        if value is ABSENT:
            value = decode_text(data, content_type)
        _require_whole_characters(value)
        if self._type is None:
            return value
        return self._type.validate_python(value)

    def _spread_form(self, content_type: str, data: bytes) -> dict[str, Any]:
        assert self._type is not None  # Only a form that has a class has keywords.
        fields, files = self._read_form(self.form, content_type, data)
        _require_whole_characters(fields)
        model = self._type.validate_python(fields)
        field_keywords = self._binding["field_keywords"]
        arguments = spread_object(
            "body",
            model,
            field_keywords,
            takes_others=self._binding["takes_others"],
            also_taken=self._binding["keywords"].values(),
        )
        for name, file in files.items():
            arguments[field_keywords[name]] = file
        return arguments

    def _read_form(
        self, syntax: str, content_type: str, data: bytes
    ) -> tuple[dict[str, Any], dict[str, File | list[File]]]:
        """Return a form's fields and its files. A schema sees a file as a character per byte."""
        file_names = self._content["files"]
        if syntax == "multipart":
            parts = split_parts(content_type, data)
            fields = self._reader.read_parts(part for part in parts if part.name not in file_names)
            uploads = _collect_files(parts, file_names)
        else:
            value: object = self._reader.read(syntax, content_type, data)
            if not isinstance(value, dict):
                raise WireError("it is not an object")
            fields = cast("dict[str, Any]", value)
            uploads = _restore_files(fields, file_names)

        files: dict[str, File | list[File]] = {}
        for name, sent in uploads.items():
            texts = [file.content.decode("latin-1") for file in sent]
            if len(sent) > 1 or "array" in self._expected.member(name).types:
                files[name] = sent
                fields[name] = texts
            else:
                files[name] = sent[0]
                fields[name] = texts[0]
        return fields, files


def _collect_files(parts: list[Part], names: Collection[str]) -> dict[str, list[File]]:
    files: dict[str, list[File]] = {}
    for part in parts:
        name = part.name
        # This is what a browser sends for an input in which no file was chosen.
        is_unchosen = part.file_name == "" and not part.data
        if name is not None and name in names and not is_unchosen:
            file = File(bytes(part.data), part.file_name or "", part.content_type)
            files.setdefault(name, []).append(file)
    return files


def _restore_files(fields: dict[str, Any], names: Collection[str]) -> dict[str, list[File]]:
    """Restore the bytes of the files that came as texts. The check refuses whatever is no text."""
    files: dict[str, list[File]] = {}
    for name in names:
        field: object = fields.get(name)
        texts: list[Any] = cast("list[object]", field) if isinstance(field, list) else [field]
        if texts and all(isinstance(text, str) for text in texts):
            files[name] = [File(text.encode(errors="surrogateescape"), name) for text in texts]
    return files


def _require_whole_characters(value: object) -> None:
    """Refuse text that was not UTF-8. A method could neither store it nor send it back."""
    if value is ABSENT or isinstance(value, int) or (isinstance(value, str) and value.isascii()):
        return
    try:
        to_json(value)
    except PydanticSerializationError:
        raise WireError("it is not UTF-8 text") from None


def _make_unreadable(part: str, error: WireError) -> InvalidCallError:
    violation = CallViolation(part, (), "unreadable", f"This cannot be read: {error}")
    return InvalidCallError([violation])
