"""From a call's arguments to its request. Every value is checked before anything is sent."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from pydantic import MISSING

from stipula.serialising.forms import File, write_form, write_multipart
from stipula.serialising.sequences import write_sequence
from stipula.serialising.styles import Encoding, escape, json_text, plain_text, write_styled

from .routes import OperationRoute, RouteBody, RouteCredential, RouteParameter
from .sides import SideType, SideTypes, given

Secret = str | Callable[[], str]
"""A key or a token. A function is asked at each call, so that it can renew one."""
Credentials = Mapping[str, Secret | tuple[str, str]]

_VARIABLE = re.compile(r"\{([^{}]*)\}")


class MissingCredentialsError(ValueError):
    """The client was given none of the credentials that an operation asks for."""


@dataclass
class Outgoing:
    """A request, in the pieces that its parameters and credentials add to."""

    path: dict[str, str] = field(default_factory=dict)
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)
    content: bytes | None = None

    def add(self, location: str, name: str, text: str) -> None:
        if location == "path":
            if not text:  # The request would go to another operation.
                raise ValueError(f"the path parameter {name} is empty")
            self.path[name] = text
        elif location == "header":
            self.headers[name] = text
        elif text:
            (self.cookies if location == "cookie" else self.query).append(text)

    def target(self, template: str) -> str:
        path, _, fixed = template.partition("#")[0].partition("?")
        pieces = _VARIABLE.split(path)
        pieces[::2] = [escape(text, "/:@!$&'()*+,;=%") for text in pieces[::2]]
        pieces[1::2] = [self.path[name] for name in pieces[1::2]]
        query = "&".join(filter(None, [escape(fixed, "&=%"), *self.query]))
        return "".join(pieces) + (f"?{query}" if query else "")

    def all_headers(self) -> list[tuple[str, str]]:
        cookie = [("Cookie", "; ".join(self.cookies))] if self.cookies else []
        return [*self.headers.items(), *cookie]


def outgoing(route: OperationRoute, sides: SideTypes, values: Mapping[str, Any]) -> Outgoing:
    """`values` are by the keys of the route's parameters, with `body` and its `media_type`."""
    request, values = Outgoing(), given(values)
    for key, parameter in route["parameters"].items():
        if key in values:
            side, value = parameter["side"], values[key]
            value = sides.side(route["subject"], side).write(value) if side else value
            # A style has no way to write null, and RFC 6570 leaves it out.
            if value is not None or parameter["location"] == "path" or parameter["encoding"][3]:
                request.add(parameter["location"], parameter["name"], _written(parameter, value))
    body, value = route["body"], values.get("body", MISSING)
    if body and value is not MISSING and (body["required"] or not _is_empty_form(body, value)):
        side_type = sides.side(route["subject"], body["side"]) if body["side"] else None
        media_type, request.content = _body(body, side_type, value)
        request.headers["Content-Type"] = values.get("media_type", media_type)
    replies = (each for each in route["responses"].values() if each["form"])
    ranked = sorted(replies, key=lambda each: not each["is_result"])
    if accepted := ", ".join(dict.fromkeys(each["media_type"] for each in ranked)):
        request.headers.setdefault("Accept", accepted)
    return request


def authenticate(request: Outgoing, route: OperationRoute, credentials: Credentials) -> bool:
    """Send the first alternative that the credentials meet, and no other. False if none is met."""
    for needed in sorted(route["security"], key=lambda needed: not needed):
        if all(each["argument"] in credentials for each in needed):
            for each in needed:
                _add_credential(request, each, credentials[each["argument"]])
            return True
    return False


def _add_credential(
    request: Outgoing, credential: RouteCredential, secret: Secret | tuple[str, str]
) -> None:
    if isinstance(secret, tuple):
        text = base64.b64encode(":".join(secret).encode()).decode()
    else:
        text = secret if isinstance(secret, str) else secret()
    location, name = credential["location"], credential["parameter"]
    if credential["scheme"]:
        text = f"{credential['scheme'].title()} {text}"
    # A cookie goes back as it came. Escaping it would make it another.
    style = Encoding("cookie" if location == "cookie" else "form")
    request.add(location, name, write_styled(location, name, text, style))


def _written(parameter: RouteParameter, value: Any) -> str:
    encoding = Encoding(*parameter["encoding"])
    if parameter["location"] != "querystring":
        return write_styled(parameter["location"], parameter["name"], value, encoding)
    if "urlencoded" in (media_type := encoding.media_type or ""):
        return write_form(value, _encodings(parameter["fields"]))
    return escape(json_text(value) if "json" in media_type else plain_text(value))


def _is_empty_form(body: RouteBody, value: Any) -> bool:
    return body["form"] in ("form", "multipart") and value == {}


def _body(body: RouteBody, side_type: SideType | None, value: Any) -> tuple[str, bytes]:
    media_type, form = body["media_type"], body["form"]
    if side_type is None:
        return media_type, value.encode() if isinstance(value, str) else bytes(value)
    if form == "json":
        return media_type, side_type.write_json(value)
    if form == "sequence":
        return media_type, write_sequence(media_type, side_type.write(value)).encode()
    if form == "text":
        return f"{media_type}; charset=utf-8", plain_text(side_type.write(value)).encode()
    fields, encodings = _checked_fields(side_type, value, body["files"]), _encodings(body["fields"])
    if form == "form":
        return media_type, write_form(fields, encodings).encode()
    boundary, data = write_multipart(fields, encodings, body["files"])
    return f"{media_type}; boundary={boundary}", data


def _checked_fields(side_type: SideType, value: Any, file_names: Sequence[str]) -> dict[str, Any]:
    """A schema sees a file as a string with one character for each byte. Null is left out."""
    files: dict[str, Any] = {}
    if isinstance(value, dict):
        fields = cast("dict[str, Any]", value)
        files = {name: fields[name] for name in file_names if name in fields}
        value = fields | {name: _as_text(file) for name, file in files.items()}
    checked: dict[str, Any] = side_type.write(value) | files
    return {name: each for name, each in checked.items() if each is not None}


def _as_text(file: Any) -> Any:
    if isinstance(file, list):
        return [_as_text(each) for each in cast("Sequence[object]", file)]
    content = file.content if isinstance(file, File) else file
    return content.decode("latin-1") if isinstance(content, bytes) else content


def _encodings(fields: Mapping[str, list[Any]]) -> dict[str, Encoding]:
    return {name: Encoding(*encoding) for name, encoding in fields.items()}
