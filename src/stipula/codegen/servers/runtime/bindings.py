"""What a service knows of each operation beyond its route. The generator writes these as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from ....wire.reading.expected import ExpectedValue
from ...clients.runtime.errors import ApiError
from ...clients.runtime.routes import OperationRoute, RouteContent
from ...runtime.package import Package
from ...runtime.validator import TypeValidator


class SchemeBinding(TypedDict):
    """A security scheme, and the method that judges its credentials."""

    method: str
    keywords: list[str]
    location: str
    """It is empty where nothing is sent in the request, as with mutual TLS."""
    parameter: str
    scheme: str


class ErrorSample(TypedDict):
    """Some valid response of an error status, into which a refusal is written."""

    body: list[Any]
    """It holds the body, or nothing if no valid one was found."""
    headers: dict[str, Any]


class OperationBinding(TypedDict):
    base_paths: list[str]
    keywords: dict[str, str]
    """The method's keywords, by the keys of the parameters, with `body` and `media_type`."""
    defaults: dict[str, Any]
    """The contract's defaults, by the keys of the parameters."""
    field_keywords: dict[str, str]
    """The keywords of a form's fields, by their wire names."""
    spread_media_types: list[str]
    """The media types of the forms whose fields are keywords."""
    takes_others: bool
    security: list[dict[str, list[str]]]
    """A request must meet one of these: each scheme that it names, with its scopes."""
    samples: dict[str, ErrorSample]


class Bindings(TypedDict):
    schemes: dict[str, SchemeBinding]
    operations: dict[str, OperationBinding]
    """By the names of their methods."""


@dataclass(frozen=True)
class HttpContract:
    """All that a generated package tells its application."""

    document: str
    """The OpenAPI document, as JSON text."""
    routes: Mapping[str, OperationRoute]
    bindings: Bindings
    errors: Mapping[str, type[ApiError]]
    package: Package


def list_read_contents(route: OperationRoute) -> list[RouteContent]:
    """List the contents of a request's body as a service reads them, the preferred first."""
    if route["body"] is None:
        return []
    contents = route["body"]["contents"]
    read: list[RouteContent] = []
    for content in contents:
        if content["restates"] and content["media_type"] == "text/plain":
            # ASP.NET lists this beside JSON, and means JSON text. It must not pass unchecked.
            as_json = next(each for each in contents if each["form"] == "json")
            content = as_json.copy()
            content["media_type"] = "text/plain"
        read.append(content)
    return read


@dataclass(frozen=True)
class Sides:
    """The types of one operation's parameters, bodies and headers, by the names of their sides."""

    package: Package
    subject: str

    def find_type(self, side: str) -> TypeValidator:
        return self.package.side(self.subject, side)

    def expect(self, side: str | None) -> ExpectedValue:
        """Describe what a side expects. One without a schema takes every text as it is."""
        if side is None:
            return ExpectedValue.anything()
        return self.find_type(side).expected
