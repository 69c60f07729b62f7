"""What generated code knows of each operation. The generator writes these records as JSON.

A `side` names the type that checks a value. It is None where nothing can be checked.
"""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from ....serialising.paging import Paging
from ....serialising.styles import Encoding

BodyForm = Literal["json", "form", "multipart", "sequence", "text", "bytes"]


class RouteParameter(TypedDict):
    """A parameter of a request, or a header of a response."""

    side: str | None
    location: str
    name: str
    required: bool
    encoding: list[Any]
    """The fields of an `Encoding`."""
    fields: dict[str, list[Any]]
    """The encodings inside a whole query string."""


class RouteContent(TypedDict):
    """A body in one media type."""

    media_type: str
    """It may be a range, such as `image/*`."""
    form: BodyForm
    side: str | None
    types: list[str]
    """The JSON types that the schema names. If it names none, any may fit."""
    fields: dict[str, list[Any]]
    """The encodings of a form's fields."""
    files: list[str]
    """The fields of a form that hold files."""
    required_fields: list[str]
    restates: bool
    """Whether it is a JSON content's structure in a syntax that is not read, such as XML."""


class RouteBody(TypedDict):
    required: bool
    contents: list[RouteContent]
    """The preferred one comes first."""


class RouteResponse(TypedDict):
    is_result: bool
    error: str | None
    """The class that this status raises. A `default` is the result too, if nothing else is."""
    contents: list[RouteContent]
    """The preferred one comes first. A response without a body has none."""
    headers: dict[str, RouteParameter]


class RouteCredential(TypedDict):
    argument: str
    location: str
    parameter: str
    scheme: str
    scopes: list[str]
    token_url: str
    """Where OAuth's client credentials are exchanged for a token, if the contract says."""
    refresh_url: str


class RouteServer(TypedDict):
    url: str
    """It may be relative, or empty."""
    is_own: bool
    """Whether the operation has a server of its own, for which `base_url` does not stand in."""
    main_url: str
    """The server for which `base_url` does stand in."""


class OperationRoute(TypedDict):
    subject: str
    method: str
    path: str
    server: RouteServer
    parameters: dict[str, RouteParameter]
    body: RouteBody | None
    responses: dict[str, RouteResponse]
    security: list[list[RouteCredential]]
    """A request must meet one of these lists, by carrying all that is in it."""
    paging: Paging | None


def read_encodings(fields: Mapping[str, list[Any]]) -> dict[str, Encoding]:
    return {name: Encoding(*encoding) for name, encoding in fields.items()}
