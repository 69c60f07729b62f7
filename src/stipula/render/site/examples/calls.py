"""Plans one example call of each operation and tool, on the names that a generated client has."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from stipula.codegen.catalog import build_catalog
from stipula.codegen.clients.methods import Method
from stipula.codegen.clients.plans import CredentialPlan, OperationPlan, plan_api
from stipula.codegen.clients.runtime.routes import RouteContent
from stipula.codegen.clients.runtime.servers import find_server
from stipula.codegen.clients.tools import tool_methods
from stipula.codegen.runtime.natives import compiled_for
from stipula.codegen.spelling import SpelledTypes
from stipula.codegen.widening import widen
from stipula.contract.http import Content, Operation, SecurityScheme, operations_of
from stipula.contract.kinds import OPERATION, TOOL
from stipula.contract.model import Contract, Subject
from stipula.documents.json_types import JsonObject
from stipula.render.site.examples.values import ExampleValues
from stipula.serialising.sequences import is_sequence
from stipula.stack import cached_property

FILE_NAME = "upload.bin"
"""Examples send this file wherever a file is wanted."""
BASE_URL = "BASE_URL"
"""The variable that examples use where the document does not say where its server is."""

_ANY_ORIGIN = "https://origin.invalid"


class Credential(NamedTuple):
    scheme: SecurityScheme
    argument: str
    """The keyword of the client's constructor."""

    @property
    def variables(self) -> list[str]:
        """These environment variables hold the secret, or a user and a password."""
        stem = re.sub(r"[^A-Z0-9]+", "_", self.argument.upper()).strip("_")
        if not stem[:1].isalpha():
            stem = f"API_{stem}".rstrip("_")
        if self.scheme.scheme == "basic":
            return [f"{stem}_USER", f"{stem}_PASSWORD"]
        if stem.endswith(("KEY", "TOKEN", "SECRET")):
            return [stem]
        if self.scheme.type == "apiKey":
            return [f"{stem}_KEY"]
        return [f"{stem}_TOKEN"]


class Server(NamedTuple):
    url: str
    """The URL that the operation's path follows. If it is not absolute, it follows `BASE_URL`."""
    is_absolute: bool


@dataclass(frozen=True)
class OperationCall:
    plan: OperationPlan
    server: Server
    credentials: list[Credential]
    values: JsonObject
    """The value of each side that is sent. A body that comes from a file has none."""
    content: Content | None
    route_content: RouteContent | None

    @property
    def sends_file(self) -> bool:
        return self.content is not None and self.content.side.name not in self.values


class CallPlanner:
    def __init__(self, contract: Contract, values: ExampleValues) -> None:
        self._contract = contract
        self._values = values
        operations = [each for each in operations_of(contract) if each.kind is OPERATION]
        with_forms = [_keep_form(each) for each in operations if _has_form(each)]
        api = plan_api(_spell_types(contract, with_forms), list(map(_drop_replies, operations)))
        self._plans = {plan.operation.name: plan for plan in api.operations}
        self._credentials = {plan.scheme.name: plan for plan in api.credentials}

    @cached_property
    def tool_methods(self) -> dict[str, Method]:
        """The client's method for each tool, by the tool's name."""
        tools = [each for each in self._contract.subjects.values() if each.kind is TOOL]
        inputs = [replace(tool, sides={"input": tool.sides["input"]}) for tool in tools]
        methods = tool_methods(tools, _spell_types(self._contract, inputs))
        return {tool.name: method for tool, method in zip(tools, methods, strict=True)}

    def plan(self, operation: Operation) -> OperationCall | None:
        """Send only what is required. Raises `NoValueError` if no valid value is found."""
        plan = self._plans.get(operation.name)
        if plan is None:
            return None
        values = {}
        for parameter in operation.parameters.values():
            if parameter.required:
                values[parameter.side.name] = self._values.build_parameter(parameter)

        content = None
        route_content = None
        if operation.body and plan.route["body"] and plan.route["body"]["contents"]:
            route_content = plan.route["body"]["contents"][0]
            contents = operation.body.content.values()
            content = next(x for x in contents if x.media_type == route_content["media_type"])
            values |= self._choose_body(content, route_content)
        credentials = self._choose_credentials(operation)
        return OperationCall(plan, _find_server(plan), credentials, values, content, route_content)

    def _choose_body(self, content: Content, route: RouteContent) -> JsonObject:
        if route["form"] != "bytes":
            body = self._values.build_body(content)
            if isinstance(body, dict) and route["files"] and body.keys().isdisjoint(route["files"]):
                body = self._add_file(content, body, route["files"][0])
            return {content.side.name: body}
        # We write no XML, so only the document's own text will do for that.
        for example in content.examples:
            if isinstance(example, str) and "xml" in content.media_type:
                return {content.side.name: example}
        return {}

    def _add_file(self, content: Content, body: JsonObject, name: str) -> JsonObject:
        """An upload without a file would show nothing, even where the file is optional."""
        candidates = [body | {name: FILE_NAME}, body | {name: [FILE_NAME]}, body]
        chosen = self._values.build_required(content.side, candidates)
        assert isinstance(chosen, dict)
        return chosen

    def _choose_credentials(self, operation: Operation) -> list[Credential]:
        """Take the first alternative that needs credentials, all of which a client can send."""
        for requirement in operation.security:
            plans: list[CredentialPlan | None] = [
                self._credentials.get(scheme.name) for scheme in requirement
            ]
            if plans and all(plans):
                return [Credential(plan.scheme, plan.name) for plan in plans if plan]
        return []


def _find_server(plan: OperationPlan) -> Server:
    route = plan.route["server"]
    try:
        return Server(find_server(route, "", {}), is_absolute=True)
    except ValueError:
        # Either the URL is relative, or it has a variable without a default.
        if "{" in route["url"]:
            return Server("", is_absolute=False)
        path = find_server(route, _ANY_ORIGIN, {}).removeprefix(_ANY_ORIGIN)
        return Server(path, is_absolute=False)


def _drop_replies(operation: Operation) -> Operation:
    """Replies are most of the planning, and a call only depends on whether they stream."""
    for response in operation.responses.values():
        for content in response.content.values():
            if content.syntax == "sequence" or is_sequence(content.media_type):
                return operation
    return replace(operation, responses={})


def _has_form(operation: Operation) -> bool:
    if operation.body is None:
        return False
    return any(each.syntax in ("form", "multipart") for each in operation.body.content.values())


def _keep_form(operation: Operation) -> Operation:
    assert operation.body
    sides = {each.side.name: each.side for each in operation.body.content.values()}
    return replace(operation, parameters={}, responses={}, sides=sides)


def _spell_types(contract: Contract, subjects: list[Subject] | list[Operation]) -> SpelledTypes:
    """Only the keywords of forms and tools come from types, so the others are not worked out."""
    kept = replace(contract, subjects={subject.name: subject for subject in subjects})
    catalog = build_catalog(kept)
    compiled = compiled_for(catalog.definitions, "annotate", "json")
    return SpelledTypes(catalog, widen(catalog, compiled, native=False))
