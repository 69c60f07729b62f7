"""Puts a request's target and headers together from the values of its parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from .forms import write_form
from .media import syntax_of
from .styles import Encoding, escape, json_text, plain_text, write_styled

TEMPLATE_VARIABLE = re.compile(r"\{([^{}]*)\}")

_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f]")
_ALLOWED_IN_PATH = "/:@!$&'()*+,;=%"


def write_value(
    location: str, name: str, value: object, encoding: Encoding, fields: Mapping[str, Encoding]
) -> str:
    """Write one parameter. `fields` are the encodings inside a whole query string."""
    if location != "querystring":
        return one_line(write_styled(location, name, value, encoding))

    syntax = syntax_of(encoding.media_type or "")
    if syntax == "form" and isinstance(value, dict):
        return write_form(value, fields)
    if syntax == "json":
        return escape(json_text(value))
    return escape(plain_text(value))


def one_line(text: str) -> str:
    """Escape control characters, so that no text can end its header and start another."""
    return _CONTROL.sub(lambda found: escape(found[0]), text)


@dataclass
class RequestDraft:
    """A request without its body. Each parameter adds the text that `write_value` gave for it."""

    path: dict[str, str] = field(default_factory=dict)
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: list[str] = field(default_factory=list)

    def add(self, location: str, name: str, text: str) -> None:
        if location == "path":
            self.path[name] = text
        elif location == "header":
            self.headers[name] = text
        elif text and location == "cookie":
            self.cookies.append(text)
        elif text:
            self.query.append(text)

    def write_path(self, template: str) -> str:
        """Fill in a path template. A variable that has no value stays as it is written."""
        return TEMPLATE_VARIABLE.sub(
            lambda variable: self.path.get(variable[1], variable[0]), _escape_literals(template)
        )

    def write_query(self, template: str) -> str:
        """Write the query, without its `?`. Some documents fix a part of it in the template."""
        fixed = template.partition("#")[0].partition("?")[2]
        if fixed:
            return "&".join([escape(fixed, "&=%"), *self.query])
        return "&".join(self.query)

    def write_target(self, base: str, template: str) -> str:
        """Write the path and the query. `base` is a path, or the URL of a server."""
        path = self.write_path(template)
        if base and path and not path.startswith("/"):
            # Otherwise the path would become a part of the host's name.
            path = f"/{path}"
        target = base + path or "/"
        query = self.write_query(template)
        if query:
            return f"{target}?{query}"
        return target

    def list_headers(self) -> list[tuple[str, str]]:
        headers = list(self.headers.items())
        if self.cookies:
            headers.append(("Cookie", "; ".join(self.cookies)))
        return headers


@lru_cache(maxsize=4096)
def _escape_literals(template: str) -> str:
    """Give the path of a template, with all but its variables percent-encoded."""
    path = template.partition("#")[0].partition("?")[0]
    written = ""
    # The pieces are literal text and the name of a variable in turn.
    for index, piece in enumerate(TEMPLATE_VARIABLE.split(path)):
        if index % 2:
            written += f"{{{piece}}}"
        else:
            written += escape(piece, _ALLOWED_IN_PATH)
    return written
