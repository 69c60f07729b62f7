"""The operations of a path item, each with all that it inherits."""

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
from stipula.contract.sunsets import read_sunset
from stipula.documents.json_types import JsonObject
from stipula.sources.openapi.messages import MessageReader
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.schemas import DocumentSchemas
from stipula.sources.openapi.security import ANONYMOUS, SecurityReader
from stipula.sources.openapi.servers import Servers, read_servers, read_swagger_servers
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


class _Identity(NamedTuple):
    """What a parameter is known by, and so how an operation overrides one of its path item."""

    location: str
    name: str

    @classmethod
    def of(cls, parameter: Located) -> "_Identity":
        location = parameter.get("in", str, "")
        name = parameter.get("name", str, "")
        if not location or not name:
            raise MalformedError(parameter.place, "a parameter needs `name` and `in`")
        if location == "header":
            return cls(location, name.lower())
        if location in ("body", "querystring"):  # there is only one, whatever its name
            return cls(location, "")
        return cls(location, name)


class OperationReader:
    """Reads the operations of one document, and holds what they all share."""

    def __init__(self, root: Located, references: References, schemas: DocumentSchemas) -> None:
        self.root = root
        self.references = references
        self.schemas = schemas
        self.security = SecurityReader(root, references)
        if "openapi" in root.value:
            self.messages = MessageReader(root, references, schemas)
            self.servers = read_servers(root.value)
        else:
            self.messages = SwaggerMessageReader(root, references, schemas)
            self.servers = read_swagger_servers(root.value)

    def read_operations(self, item: PathItem) -> Iterator[Operation]:
        """Yield each operation of a path item, followed by its callbacks."""
        if item.written.value is None:
            return
        try:
            holders = self._find_holders(item)
            methods = _take_methods(holders)
        except MalformedError as error:
            yield _OperationParts(self, item, item.written, {}).unreadable(UNKNOWN_METHOD, error)
            return
        for method, written in methods:
            parts = _OperationParts(self, item, written, holders)
            operation = parts.read(method)
            yield operation
            parents = (*item.parents, operation)
            for callback in parts.callbacks:
                yield from self.read_operations(callback._replace(parents=parents))

    def _find_holders(self, item: PathItem) -> dict[str, Located]:
        """Find the object that holds each field. An item's own count even beside a `$ref`."""
        holders = {}
        for layer in reversed(self.references.chain(item.written, "a path item")):
            holders.update(dict.fromkeys(layer.value, layer))
        holders.pop("$ref", None)
        return holders


def _take_methods(holders: dict[str, Located]) -> list[tuple[str, Located]]:
    """Remove the operations from a path item's fields, and return each with its method."""
    methods = []
    for key in list(holders):
        # The specification wants lower case, but an operation written `GET` is no less one.
        if key.lower() in _METHODS:
            methods.append((key.upper(), holders.pop(key).child(key)))
    if "additionalOperations" in holders:
        methods += holders.pop("additionalOperations").members("additionalOperations")
    return methods


class _OperationParts:
    """Reads one operation part by part. A part that is malformed becomes a defective side."""

    def __init__(
        self, reader: OperationReader, item: PathItem, written: Located, shared: dict[str, Located]
    ) -> None:
        """`shared` has the holder of each field of the path item that all its operations share."""
        self.callbacks: list[PathItem] = []
        self._reader = reader
        self._item = item
        self._written = written
        self._shared = shared
        self._request_direction = item.request
        self._response_direction = _OPPOSITE[item.request]
        self._defective: list[Side] = []
        self._parameters: dict[str, Parameter] = {}
        self._body: RequestBody | None = None
        self._responses: dict[str, Response] = {}
        self._security: tuple[SecurityRequirement, ...] = ANONYMOUS

    def read(self, method: str) -> Operation:
        try:
            self._written = self._reader.references.follow(self._written, "an operation")
        except MalformedError as error:
            return self.unreadable(method, error)
        self._read_request()
        self._read_responses()
        self._read_security()
        self._read_callbacks()
        return self._assemble(method, self._written.value)

    def unreadable(self, method: str, error: MalformedError) -> Operation:
        self._spoil_request("operation", self._written, error)
        return self._assemble(method, {})

    def _spoil_request(self, part: str, written: Located, error: MalformedError) -> None:
        self._spoil(part, written, error, self._request_direction)

    def _spoil_response(self, part: str, written: Located, error: MalformedError) -> None:
        self._spoil(part, written, error, self._response_direction)

    def _spoil(self, part: str, written: Located, error: MalformedError, way: Direction) -> None:
        side = self._reader.schemas.unreadable_side(written, way, part, error.defect)
        self._defective.append(side)

    def _read_request(self) -> None:
        """Read the parameters and the body. An operation's own parameter overrides a shared one."""
        listed: dict[_Identity, Located] = {}
        if "parameters" in self._shared:
            listed |= self._list_parameters(self._shared["parameters"], "shared parameter")
        listed |= self._list_parameters(self._written, "parameter")
        variables: list[str] = []
        if self._item.kind is OPERATION:
            variables = TEMPLATE_VARIABLE.findall(self._item.path)
        implied = [name for name in variables if ("path", name) not in listed]
        for name in implied:
            undeclared = {"name": name, "in": "path", "type": "string"}
            place = self._written.place.child("parameters", name)
            listed[_Identity("path", name)] = Located(undeclared, place)
        in_body = []
        for (location, name), written in listed.items():
            if location in self._reader.messages.body_locations:
                in_body.append(written)
                continue
            try:
                parameter = self._reader.messages.read_parameter(written, self._request_direction)
            except MalformedError as error:
                self._spoil_request(f"{location} {name}", written, error)
                continue
            if location == "path":
                key = _path_key(name, variables)
                parameter = replace(parameter, key=key, is_implied=name in implied)
            self._parameters[parameter.key] = parameter
        self._read_body(in_body)

    def _read_body(self, parameters: list[Located]) -> None:
        messages = self._reader.messages
        try:
            self._body = messages.read_body(self._written, parameters, self._request_direction)
        except MalformedError as error:
            texts = [self._written.value.get("requestBody"), *(one.value for one in parameters)]
            self._spoil_request("body", Located(texts, self._written.place), error)

    def _list_parameters(self, holder: Located, label: str) -> dict[_Identity, Located]:
        try:
            entries = list(holder.items("parameters"))
        except MalformedError as error:
            self._spoil_request(f"{label}s", holder.child("parameters"), error)
            return {}
        listed: dict[_Identity, Located] = {}
        for index, entry in enumerate(entries):
            try:
                written = self._reader.references.follow(entry, "a parameter")
                first = listed.setdefault(_Identity.of(written), written)
                if first.value != written.value:
                    name = written.value["name"]
                    raise MalformedError(entry.place, f"{name!r} is listed twice, in two ways")
            except MalformedError as error:
                self._spoil_request(f"{label} {index}", entry, error)
        return listed

    def _read_responses(self) -> None:
        for key, written in self._list_members("responses"):
            status = key
            if key != "default":
                status = key.upper()  # as in 4xx
            try:
                if not _STATUS.fullmatch(status):
                    raise MalformedError(written.place, f"{key!r} is no status code")
                self._responses[status] = self._reader.messages.read_response(
                    self._written, written, status, self._response_direction
                )
            except MalformedError as error:
                self._spoil_response(status, written, error)

    def _read_security(self) -> None:
        holder = self._written
        if self._item.kind is OPERATION and holder.value.get("security") is None:
            holder = self._reader.root
        try:
            self._security = self._reader.security.read_requirements(holder)
        except MalformedError as error:
            texts = [holder.value.get("security"), self._reader.security.written_schemes]
            self._spoil_request("security", Located(texts, holder.place), error)

    def _read_callbacks(self) -> None:
        for name, entry in self._list_members("callbacks"):
            try:
                if len(self._item.parents) >= _MOST_NESTED_CALLBACKS:
                    raise MalformedError(entry.place, "callbacks are nested too deeply to be read")
                written = self._reader.references.follow(entry, "a callback")
            except MalformedError as error:
                self._spoil_response(f"callback {name}", entry, error)
                continue
            for expression in written.value:
                if not expression.startswith("x-"):
                    item = written.child(expression)
                    # Whoever answers the operation sends the callback's request.
                    callback = PathItem(CALLBACK, expression, item, self._response_direction)
                    self.callbacks.append(callback)

    def _list_members(self, key: str) -> list[tuple[str, Located]]:
        try:
            members = list(self._written.members(key))
        except MalformedError as error:
            self._spoil_response(key, self._written.child(key), error)
            return []
        return [(name, member) for name, member in members if not name.startswith("x-")]

    def _list_sides(self) -> list[Side]:
        sides = [parameter.side for parameter in self._parameters.values()]
        if self._body:
            sides += [content.side for content in self._body.content.values()]
        for response in self._responses.values():
            sides += [content.side for content in response.content.values()]
            sides += [header.side for header in response.headers.values()]
        return sides + self._defective

    def _assemble(self, method: str, fields: JsonObject) -> Operation:
        """Put the parts that have been read together into an `Operation`."""
        item = self._item
        name = f"{method} {item.path}"
        parent_key = None
        if item.parents:
            name += f" of {item.parents[-1].name}"
            parent_key = item.parents[-1].key
        shared = {key: holder.value[key] for key, holder in self._shared.items()}
        metadata = fields
        if shared:
            metadata = {**fields, "pathItem": shared}
        servers = read_servers(fields) or read_servers(shared)
        if item.kind is OPERATION:
            servers = servers or self._reader.servers
        servers = servers or Servers()
        operation_id = fields.get("operationId")
        if not isinstance(operation_id, str):
            operation_id = None
        return Operation(
            name,
            item.kind,
            self._written.place,
            metadata,
            {side.part: side for side in self._list_sides()},
            is_read_only=method in _SAFE_METHODS,
            method=method,
            path=item.path,
            operation_id=operation_id,
            parameters=self._parameters,
            body=self._body,
            responses=self._responses,
            security=self._security,
            servers=servers.urls,
            base_paths=servers.base_paths,
            deprecated=fields.get("deprecated") is True,
            sunset=read_sunset(fields),
            parent=parent_key,
        )


def _path_key(name: str, variables: list[str]) -> str:
    """Name a path parameter by its position, which is all that the wire shows of it."""
    if name in variables:
        return f"path {variables.index(name)}"
    return f"path {{{name}}}"
