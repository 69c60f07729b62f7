"""What a client knows of each operation. The generator writes these as JSON."""

from typing import Any, Literal, TypedDict

BodyForm = Literal["json", "form", "multipart", "sequence", "text", "bytes"]


class RouteParameter(TypedDict):
    side: str | None
    """None where no schema applies."""
    location: str
    name: str
    encoding: list[Any]
    """The fields of an `Encoding`."""
    fields: dict[str, list[Any]]
    """The encodings inside a whole query string."""


class RouteBody(TypedDict):
    side: str | None
    form: BodyForm
    media_type: str
    fields: dict[str, list[Any]]
    files: list[str]
    required: bool


class RouteResponse(TypedDict):
    side: str | None
    form: BodyForm | None
    """None where there is no body."""
    media_type: str
    error: str | None
    """The class that this status raises. A `default` is the result too, if nothing else is."""
    is_result: bool


class RouteCredential(TypedDict):
    argument: str
    location: str
    parameter: str
    scheme: str


class OperationRoute(TypedDict):
    subject: str
    method: str
    path: str
    server: str
    parameters: dict[str, RouteParameter]
    body: RouteBody | None
    responses: dict[str, RouteResponse]
    security: list[list[RouteCredential]]
    """Alternatives, of each of which all are needed."""
