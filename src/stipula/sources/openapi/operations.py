"""The operations of a path item, each with all that it inherits."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from stipula.contract.http import (
    TEMPLATE_VARIABLE,
    UNKNOWN_METHOD,
    Operation,
    Parameter,
    RequestBody,
    Response,
    SecurityRequirement,
)
from stipula.contract.kinds import CALLBACK, OPERATION, SubjectKind
from stipula.contract.model import Direction, Side
from stipula.documents.pointers import Json
from stipula.sources.openapi.messages import MessageReader
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.schemas import DocumentSchemas
from stipula.sources.openapi.security import ANONYMOUS, SecurityReader
from stipula.sources.openapi.servers import Servers, servers_of, swagger_servers
from stipula.sources.openapi.swagger import SwaggerMessageReader

_METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS", "TRACE", "QUERY"}
_STATUS = re.compile(r"[1-5]([0-9][0-9]|XX)|default")
_OPPOSITE: dict[Direction, Direction] = {"input": "output", "output": "input"}
_MOST_NESTED_CALLBACKS = 2


class PathItem(NamedTuple):
    kind: SubjectKind
    path: str
    written: Located
    request: Direction
    """The direction of its requests."""
    parents: tuple[Operation, ...] = ()
    """For a callback, the operations that lead to it."""


class OperationReader:
    def __init__(self, root: Located, references: References, schemas: DocumentSchemas) -> None:
        is_swagger = "openapi" not in root.value
        self.root, self.references, self.schemas = root, references, schemas
        reader = SwaggerMessageReader if is_swagger else MessageReader
        self.messages = reader(root, references, schemas)
        self.security = SecurityReader(root, references)
        self.servers = swagger_servers(root.value) if is_swagger else servers_of(root.value)

    def operations(self, item: PathItem) -> Iterator[Operation]:
        """Each is followed by its callbacks."""
        if item.written.value is None:
            return
        try:
            # Beside a `$ref`, a path item's own fields count too.
            layers = reversed(self.references.chain(item.written, "a path item"))
            holders = {key: layer for layer in layers for key in layer.value if key != "$ref"}
            methods = [(key.upper(), x.child(key)) for key, x in holders.items() if _is_method(key)]
            if more := holders.pop("additionalOperations", None):
                methods += more.members("additionalOperations")
        except MalformedError as error:
            yield _OperationParts(self, item, item.written, {}).unreadable(UNKNOWN_METHOD, error)
            return
        shared = {key: holder for key, holder in holders.items() if not _is_method(key)}
        for method, written in methods:
            parts = _OperationParts(self, item, written, shared)
            yield (operation := parts.operation(method))
            for callback in parts.callbacks:
                yield from self.operations(callback._replace(parents=(*item.parents, operation)))


class _OperationParts:
    """Reads one operation part by part. A part that is malformed becomes a defective side."""

    def __init__(
        self, reader: OperationReader, item: PathItem, written: Located, shared: dict[str, Located]
    ) -> None:
        self._reader, self._item, self._written, self._shared = reader, item, written, shared
        self._defective: list[Side] = []
        self._parameters: dict[str, Parameter] = {}
        self._body: RequestBody | None = None
        self._responses: dict[str, Response] = {}
        self._security: tuple[SecurityRequirement, ...] = ANONYMOUS
        self.callbacks: list[PathItem] = []

    def operation(self, method: str) -> Operation:
        try:
            self._written = self._reader.references.follow(self._written, "an operation")
        except MalformedError as error:
            return self.unreadable(method, error)
        self._read_request()
        self._read_responses()
        self._read_security()
        self._read_callbacks()
        return self._assembled(method, self._written.value)

    def unreadable(self, method: str, error: MalformedError) -> Operation:
        self._spoil("operation", self._written, error)
        return self._assembled(method, {})

    def _spoil(
        self, part: str, written: Located, error: MalformedError, is_response: bool = False
    ) -> None:
        direction = _OPPOSITE[self._item.request] if is_response else self._item.request
        side = self._reader.schemas.defective(written, direction, part, error.defect)
        self._defective.append(side)

    def _read_request(self) -> None:
        messages, direction = self._reader.messages, self._item.request
        holders = [*filter(None, [self._shared.get("parameters")]), self._written]
        listed = {key: one for holder in holders for key, one in self._listed(holder).items()}
        variables = (
            TEMPLATE_VARIABLE.findall(self._item.path) if self._item.kind is OPERATION else []
        )
        implied = [name for name in variables if ("path", name) not in listed]
        for name in implied:
            undeclared = {"name": name, "in": "path", "type": "string"}
            place = self._written.place.child("parameters", name)
            listed["path", name] = Located(undeclared, place)
        in_body = []
        for (location, name), written in listed.items():
            if location in messages.body_locations:
                in_body.append(written)
            elif location != "header" or name not in messages.ignored_headers:
                try:
                    parameter = messages.parameter(written, direction)
                except MalformedError as error:
                    self._spoil(f"{location} {name}", written, error)
                    continue
                if location == "path":
                    position = variables.index(name) if name in variables else f"{{{name}}}"
                    parameter = replace(
                        parameter, key=f"path {position}", is_implied=name in implied
                    )
                self._parameters[parameter.key] = parameter
        try:
            self._body = messages.body(self._written, in_body, direction)
        except MalformedError as error:
            texts = [self._written.value.get("requestBody"), *(one.value for one in in_body)]
            self._spoil("body", Located(texts, self._written.place), error)

    def _listed(self, holder: Located) -> dict[tuple[str, str], Located]:
        """By location and name, which is how an operation overrides its path item."""
        listed: dict[tuple[str, str], Located] = {}
        label = "parameter" if holder is self._written else "shared parameter"
        try:
            entries = list(holder.items("parameters"))
        except MalformedError as error:
            entries = []
            self._spoil(f"{label}s", holder.child("parameters"), error)
        for index, entry in enumerate(entries):
            try:
                written = self._reader.references.follow(entry, "a parameter")
                location, name = written.get("in", str, ""), written.get("name", str, "")
                if not location or not name:
                    raise MalformedError(written.place, "a parameter needs `name` and `in`")
                identity = {"header": name.lower(), "body": "", "querystring": ""}.get(
                    location, name
                )
                if listed.setdefault((location, identity), written).value != written.value:
                    raise MalformedError(entry.place, f"{name!r} is listed twice, in two ways")
            except MalformedError as error:
                self._spoil(f"{label} {index}", entry, error)
        return listed

    def _read_responses(self) -> None:
        messages, direction = self._reader.messages, _OPPOSITE[self._item.request]
        for key, written in self._members("responses"):
            status = key if key == "default" else key.upper()
            try:
                if not _STATUS.fullmatch(status):
                    raise MalformedError(written.place, f"{key!r} is no status code")
                self._responses[status] = messages.response(
                    self._written, written, status, direction
                )
            except MalformedError as error:
                self._spoil(status, written, error, is_response=True)

    def _read_security(self) -> None:
        inherits = self._item.kind is OPERATION and self._written.value.get("security") is None
        holder = self._reader.root if inherits else self._written
        try:
            self._security = self._reader.security.requirements(holder)
        except MalformedError as error:
            root = self._reader.root.value
            components = root.get("components")
            schemes = components.get("securitySchemes") if isinstance(components, dict) else None
            texts = [holder.value.get("security"), schemes or root.get("securityDefinitions")]
            self._spoil("security", Located(texts, holder.place), error)

    def _read_callbacks(self) -> None:
        for name, entry in self._members("callbacks"):
            try:
                if len(self._item.parents) >= _MOST_NESTED_CALLBACKS:
                    raise MalformedError(entry.place, "callbacks are nested too deeply to be read")
                written = self._reader.references.follow(entry, "a callback")
            except MalformedError as error:
                self._spoil(f"callback {name}", entry, error, is_response=True)
                continue
            self.callbacks += (
                PathItem(
                    CALLBACK, expression, written.child(expression), _OPPOSITE[self._item.request]
                )
                for expression in written.value
                if not expression.startswith("x-")
            )

    def _members(self, key: str) -> list[tuple[str, Located]]:
        try:
            return [one for one in self._written.members(key) if not one[0].startswith("x-")]
        except MalformedError as error:
            self._spoil(key, self._written.child(key), error, is_response=True)
            return []

    def _sides(self) -> Iterator[Side]:
        yield from (parameter.side for parameter in self._parameters.values())
        yield from (content.side for content in (self._body.content.values() if self._body else ()))
        for response in self._responses.values():
            yield from (content.side for content in response.content.values())
            yield from (header.side for header in response.headers.values())
        yield from self._defective

    def _assembled(self, method: str, fields: dict[str, Json]) -> Operation:
        item, parent = self._item, next(reversed(self._item.parents), None)
        shared = {key: holder.value[key] for key, holder in self._shared.items()}
        inherited = self._reader.servers if item.kind is OPERATION else None
        servers = servers_of(fields) or servers_of(shared) or inherited or Servers()
        identifier = fields.get("operationId")
        return Operation(
            f"{method} {item.path}" + (f" of {parent.name}" if parent else ""),
            item.kind,
            self._written.place,
            fields | {"pathItem": shared} if shared else fields,
            {side.part: side for side in self._sides()},
            is_read_only=method in _SAFE_METHODS,
            method=method,
            path=item.path,
            operation_id=identifier if isinstance(identifier, str) else None,
            parameters=self._parameters,
            body=self._body,
            responses=self._responses,
            security=self._security,
            servers=servers.urls,
            base_paths=servers.base_paths,
            deprecated=fields.get("deprecated") is True,
            sunset=_date(fields.get("x-sunset")),
            parent=parent.key if parent else None,
        )


def _is_method(key: str) -> bool:
    """The specification wants lower case, but an operation written `GET` is no less one."""
    return key.lower() in _METHODS


def _date(written: Json) -> datetime.date | None:
    try:
        return datetime.datetime.fromisoformat(written).date()
    except (TypeError, ValueError):
        return None
