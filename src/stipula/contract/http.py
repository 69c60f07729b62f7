"""HTTP operations as they are on the wire, whichever version of OpenAPI describes them."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from stipula.contract.model import Contract, Side, Subject
from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.linked import Schema
from stipula.serialising.media import Syntax
from stipula.serialising.styles import Encoding
from stipula.stack import cached_property

ParameterLocation = Literal["path", "query", "querystring", "header", "cookie"]

TEMPLATE_VARIABLE = re.compile(r"\{([^{}]*)\}")

UNKNOWN_METHOD = "*"
"""Stands for all the operations of a path item that cannot be read."""


@dataclass(frozen=True)
class Basis:
    """The text of a defective side and of all that it refers to, without prose.

    Such a side cannot be compared by its meaning. But if two bases are equal, so are their sides.
    """

    digest: str
    read_texts: Callable[[], JsonObject] = field(compare=False, repr=False)
    """Gives each text by its file and pointer. That may be most of the document."""


@dataclass(frozen=True, eq=False)
class HttpSide(Side):
    """A side in an OpenAPI document, where one schema serves both directions."""

    undirected: Schema | None = None
    """The schema with the properties that are `readOnly` or `writeOnly`."""
    basis: Basis | None = None
    """Only a defective side has one."""

    @property
    def declared(self) -> Schema | None:
        return self.undirected or self.schema


@dataclass(frozen=True, eq=False)
class Parameter:
    """A value of a request outside its body, or a header of a response."""

    location: ParameterLocation
    name: str
    key: str
    """What it is on the wire: `path 0`, `query limit`, `header etag`."""
    required: bool
    encoding: Encoding
    side: Side
    place: Place
    """Where it is written: below `components`, if several operations share it."""
    deprecated: bool = False
    allow_empty: bool = False
    description: str = ""
    examples: tuple[JsonValue, ...] = ()
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    """Of the fields of a `querystring` that is a form."""
    is_implied: bool = False
    """A variable of the path that no parameter describes."""
    sunset: datetime.date | None = None
    named_examples: Mapping[str, JsonValue] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Content:
    """A body in one media type. The value of a sequence, which has an `itemSchema`, is an array."""

    media_type: str
    syntax: Syntax
    side: Side
    place: Place
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    """Of those fields of a form that are not written in the default way."""
    examples: tuple[JsonValue, ...] = ()
    named_examples: Mapping[str, JsonValue] = field(default_factory=dict)
    """Those that have a name. One from a file is text, unless the media type is JSON."""


@dataclass(frozen=True, eq=False)
class RequestBody:
    required: bool
    content: Mapping[str, Content]
    place: Place
    description: str = ""


@dataclass(frozen=True, eq=False)
class Response:
    status: str
    """`200`, `4XX` or `default`."""
    content: Mapping[str, Content]
    headers: Mapping[str, Parameter]
    """By their names in lower case."""
    place: Place
    description: str = ""


@dataclass(frozen=True)
class SecurityScheme:
    """A way to authenticate. Two are equal if a client sends the same thing in the same place."""

    type: str
    """`apiKey`, `http`, `oauth2`, `openIdConnect`, `mutualTLS`, or `undefined`."""
    location: str
    """`header`, `query`, `cookie`, or empty where nothing is sent in the message."""
    parameter: str
    """The name under which it is sent; a header's is in lower case."""
    scheme: str
    """What an `Authorization` header starts with, in lower case: `basic`, `bearer`."""
    name: str = field(compare=False)
    flows: Mapping[str, Mapping[str, str]] = field(compare=False)
    """The URLs of each OAuth flow by its name in OpenAPI 3, or of `openIdConnect`."""
    place: Place = field(compare=False)
    twins: tuple[str, ...] = field(default=(), compare=False)
    """The names of equal schemes that its requirement lists too. A server must ask them all."""

    @property
    def key(self) -> str:
        """The key that its credential would have as a parameter."""
        return f"{self.location} {self.parameter}"

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.twins)


SecurityRequirement = Mapping[SecurityScheme, frozenset[str]]
"""Schemes that are all needed, each with all its scopes. An empty one lets anybody in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Operation(Subject):
    """A request and its responses: a subject named like `GET /pets/{id}`.

    Defaults are filled in, and what the document or the path item says for all operations is
    inherited. Each parameter, body and header has a side, which is also in `sides`. In a webhook
    or a callback the owner sends the request, so there the directions are reversed. `metadata` is
    the operation as written.
    """

    method: str
    path: str
    """A path template, a webhook's name or a callback's expression."""
    operation_id: str | None
    parameters: Mapping[str, Parameter]
    """By their keys."""
    body: RequestBody | None
    responses: Mapping[str, Response]
    security: tuple[SecurityRequirement, ...]
    """Alternatives, of which there is at least one."""
    servers: tuple[str, ...]
    """URLs without a closing slash, with each variable at its default."""
    base_paths: tuple[str, ...]
    """Every path that `path` may follow on some server: `/v1`, or empty."""
    deprecated: bool
    sunset: datetime.date | None
    parent: str | None = None
    """For a callback, the key of the operation that registers it."""

    @cached_property
    def key(self) -> str:
        if self.parent:
            return f"{self.method} {self.path} of {self.parent}"
        return f"{self.method} {TEMPLATE_VARIABLE.sub('{}', self.path)}"

    @property
    def bare_path(self) -> str:
        """Its path without the query or the fragment by which some documents tell twins apart."""
        return re.split("[?#]", self.path)[0]

    @cached_property
    def routes(self) -> frozenset[str]:
        """Its route below each of its base paths."""
        return frozenset(self.route_below(base) for base in self.base_paths)

    def route_below(self, base: str) -> str:
        """Return its key with a base path in it, such as `GET /v1/pets/{}`."""
        return self.key.replace(" ", f" {base}", 1)


def basis_of(side: Side) -> Basis | None:
    """Return the text on which a defective side rests, where that is known."""
    if isinstance(side, HttpSide):
        return side.basis
    return None


def operations_of(contract: Contract) -> list[Operation]:
    """List the operations, with webhooks and callbacks. Their `kind` tells them apart."""
    return [subject for subject in contract.subjects.values() if isinstance(subject, Operation)]


def read_bases(sides: Iterable[Side]) -> list[JsonValue]:
    """Spell out the bases of these sides, which is what the id of a finding about them hashes."""
    texts: list[JsonValue] = []
    for basis in map(basis_of, sides):
        if basis is None:
            texts.append(None)
        else:
            texts.append(basis.read_texts())
    return texts
