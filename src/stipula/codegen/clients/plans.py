"""The plan of an OpenAPI contract's operations, from which clients and services are written.

A plan holds the Python names and annotations, and the route that generated code follows.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stipula.codegen.clients.contents import list_encodings, plan_contents
from stipula.codegen.clients.inputs import ANY, Input, annotate_content, join_union, plan_inputs
from stipula.codegen.clients.methods import python_names
from stipula.codegen.clients.runtime.routes import (
    OperationRoute,
    RouteBody,
    RouteContent,
    RouteCredential,
    RouteParameter,
    RouteResponse,
    RouteServer,
)
from stipula.codegen.naming import TypeNames, operation_name, pascal
from stipula.codegen.spelling import SpelledTypes
from stipula.contract.http import (
    TEMPLATE_VARIABLE,
    UNKNOWN_METHOD,
    Content,
    Operation,
    Parameter,
    Response,
    SecurityScheme,
)
from stipula.wire.paging import find_paging

# Without one of these parts, nothing says what a request must carry.
_VITAL_PARTS = ("operation", "body", "security")
_CONSTRUCTOR_KEYWORDS = ("lenient", "retries", "servers")
_ANY_BYTES = RouteContent(
    media_type="*/*",
    form="bytes",
    side=None,
    types=[],
    fields={},
    files=[],
    required_fields=[],
    restates=False,
)


class ErrorPlan(NamedTuple):
    """The class of a status that is no result."""

    name: str
    status: str
    """`404`, `4XX` or `default`."""
    body: str
    """The annotation of its body."""
    description: str


class CredentialPlan(NamedTuple):
    name: str
    scheme: SecurityScheme


@dataclass(frozen=True)
class OperationPlan:
    operation: Operation
    name: str
    stem: str
    """The start of the names of the operation's classes."""
    description: str
    inputs: list[Input]
    takes_others: bool
    route: OperationRoute
    errors: list[ErrorPlan]
    result: str | None
    """The annotation of a whole reply, or None if the operation only streams."""
    item: str | None
    """The annotation of an item of its stream, or None if it never streams."""
    page_item: str | None
    """The annotation of an item of its pages, or None if it has no pages."""
    stream_name: str
    """The client's method that streams, which is `name` if the operation only streams."""
    pages_name: str


class ApiPlan(NamedTuple):
    operations: list[OperationPlan]
    credentials: list[CredentialPlan]

    @property
    def errors(self) -> list[ErrorPlan]:
        errors = []
        for operation in self.operations:
            errors += operation.errors
        return errors


class _Names(NamedTuple):
    stem: str
    """The start of the names of the operation's classes."""
    whole: str
    stream: str
    pages: str


def plan_api(spelled: SpelledTypes, operations: list[Operation]) -> ApiPlan:
    """A defective schema leaves its value unchecked. An unreadable operation has no plan."""
    credentials = _plan_credentials(operations)
    operations = [operation for operation in operations if _is_callable(operation)]
    planner = _Planner(spelled, credentials, _find_main_servers(operations))
    names = _name_operations(operations)
    plans = [planner.plan(operation, names[operation]) for operation in operations]
    return ApiPlan(plans, credentials)


class _Planner:
    def __init__(
        self,
        spelled: SpelledTypes,
        credentials: list[CredentialPlan],
        main_servers: tuple[str, ...],
    ) -> None:
        self._spelled = spelled
        self._arguments = {credential.scheme.name: credential.name for credential in credentials}
        self._main_servers = main_servers or ("",)

    def plan(self, operation: Operation, names: _Names) -> OperationPlan:
        contents: Mapping[Content, RouteContent] = {}
        body = None
        if operation.body and operation.body.content:
            contents = plan_contents(operation.body.content.values(), is_request=True)
            body = RouteBody(required=operation.body.required, contents=list(contents.values()))
        route = OperationRoute(
            subject=operation.name,
            method=operation.method,
            path=operation.path,
            server=self._plan_server(operation),
            parameters={x.side.name: _plan_parameter(x) for x in operation.parameters.values()},
            body=body,
            responses=_plan_responses(operation, names.stem),
            security=self._plan_security(operation),
            paging=find_paging(operation),
        )

        self._drop_untyped_sides(operation, route)
        inputs = plan_inputs(self._spelled, operation, contents)
        result = self._annotate_result(operation, route)
        stream_name = names.stream
        if result is None:
            stream_name = names.whole
        return OperationPlan(
            operation=operation,
            name=names.whole,
            stem=names.stem,
            description=_describe(operation),
            inputs=inputs.keywords,
            takes_others=inputs.takes_others,
            route=route,
            errors=self._plan_errors(operation, route),
            result=result,
            item=self._annotate_item(operation, route),
            page_item=self._annotate_page_item(operation, route),
            stream_name=stream_name,
            pages_name=names.pages,
        )

    def _drop_untyped_sides(self, operation: Operation, route: OperationRoute) -> None:
        """A schema too defective to have a type checks nothing."""
        parts: list[RouteParameter | RouteContent] = [*route["parameters"].values()]
        if route["body"]:
            parts += route["body"]["contents"]
        for response in route["responses"].values():
            parts += [*response["contents"], *response["headers"].values()]
        for part in parts:
            if part["side"] and self._spelled.side(operation.name, part["side"]) is None:
                part["side"] = None

    def _plan_server(self, operation: Operation) -> RouteServer:
        url = next(iter(operation.servers), "")
        is_own = url not in self._main_servers
        return RouteServer(url=url, is_own=is_own, main_url=self._main_servers[0])

    def _plan_security(self, operation: Operation) -> list[list[RouteCredential]]:
        alternatives = []
        for needed in operation.security:
            sent = [scheme for scheme in needed if _is_sent(scheme)]
            alternatives.append([self._plan_credential(each, needed[each]) for each in sent])
        return alternatives

    def _plan_credential(self, scheme: SecurityScheme, scopes: Collection[str]) -> RouteCredential:
        return RouteCredential(
            argument=self._arguments[scheme.name],
            location=scheme.location,
            parameter=scheme.parameter,
            scheme=scheme.scheme,
            scopes=sorted(scopes),
            token_url=_find_flow_url(scheme, "clientCredentials", "tokenUrl"),
            refresh_url=_find_flow_url(scheme, "authorizationCode", "refreshUrl", "tokenUrl"),
        )

    def _plan_errors(self, operation: Operation, route: OperationRoute) -> list[ErrorPlan]:
        errors = []
        for status, response in route["responses"].items():
            if response["error"]:
                annotations = [
                    annotate_content(self._spelled, operation, content)
                    for content in _list_read(response)
                ]
                prose = operation.responses[status].description
                description = f"{operation.name} answered {status}.\n\n{prose}"
                body = join_union(annotations) or "None"
                errors.append(ErrorPlan(response["error"], status, body, description))
        return errors

    def _annotate_result(self, operation: Operation, route: OperationRoute) -> str | None:
        contents = _list_results(route)
        whole = [content for content in contents if content["form"] != "sequence"]
        if contents and not whole:
            return None
        annotations = [annotate_content(self._spelled, operation, content) for content in whole]
        for response in route["responses"].values():
            if response["is_result"] and not response["contents"]:
                annotations.append("None")
        return join_union(annotations)

    def _annotate_item(self, operation: Operation, route: OperationRoute) -> str | None:
        annotations = []
        for content in _list_results(route):
            if content["form"] == "sequence":
                item = content["side"] and self._spelled.item(operation.name, content["side"])
                annotations.append(item or ANY)
        return join_union(annotations) or None

    def _annotate_page_item(self, operation: Operation, route: OperationRoute) -> str | None:
        pages = [content for content in _list_results(route) if content["form"] == "json"]
        if route["paging"] is None or not pages:
            return None
        side = pages[0]["side"]
        item = side and self._spelled.item(operation.name, side, route["paging"]["items"])
        return item or ANY


def _is_callable(operation: Operation) -> bool:
    is_readable = not any(part in operation.sides for part in _VITAL_PARTS)
    variables = set(TEMPLATE_VARIABLE.findall(operation.path))
    in_path = {each.name for each in operation.parameters.values() if each.location == "path"}
    return operation.method != UNKNOWN_METHOD and is_readable and variables <= in_path


def _name_operations(operations: list[Operation]) -> dict[Operation, _Names]:
    type_names = TypeNames()
    stems = {}
    for operation in operations:
        wanted = operation_name(operation)
        if wanted in type_names:
            wanted += pascal(_tell_apart(operation))
        stems[operation] = type_names.claim(wanted)

    # Each operation's own name comes first, so that no further method takes it.
    labels = list(stems.values())
    for kind in ("stream", "pages"):
        labels += [f"{stem} {kind}" for stem in stems.values()]
    names = python_names(labels)
    return {
        operation: _Names(stem, names[stem], names[f"{stem} stream"], names[f"{stem} pages"])
        for operation, stem in stems.items()
    }


def _tell_apart(operation: Operation) -> str:
    """Give words for an operation whose name an earlier one has taken."""
    if operation.operation_id:
        return f"{operation.method.lower()} {operation.path}"
    # Without an `operationId` the name spells the route, so it differs only in punctuation.
    variables = TEMPLATE_VARIABLE.findall(operation.path)
    if operation.path.endswith("/"):
        return "slash"
    if variables:
        return f"by {variables[-1]}"
    return ""


def _plan_credentials(operations: list[Operation]) -> list[CredentialPlan]:
    schemes: dict[str, SecurityScheme] = {}
    for operation in operations:
        for needed in operation.security:
            schemes |= {scheme.name: scheme for scheme in needed if _is_sent(scheme)}
    names = python_names(schemes, also_reserved=_CONSTRUCTOR_KEYWORDS)
    return [CredentialPlan(names[name], scheme) for name, scheme in schemes.items()]


def _is_sent(scheme: SecurityScheme) -> bool:
    """Digest and mutual TLS are a dialogue, which httpx's own `auth` and `verify` hold."""
    return bool(scheme.location) and scheme.scheme != "digest"


def _find_flow_url(scheme: SecurityScheme, usual_flow: str, *keys: str) -> str:
    """Look in the usual flow first. A server has one token URL for all its flows, as a rule."""
    for urls in [scheme.flows.get(usual_flow, {}), *scheme.flows.values()]:
        for key in keys:
            if key in urls:
                return urls[key]
    return ""


def _find_main_servers(operations: list[Operation]) -> tuple[str, ...]:
    """Give the document's servers. Where every operation names its own, give the most used."""
    for operation in operations:
        path_item = operation.metadata.get("pathItem", {})
        if not operation.metadata.get("servers") and not path_item.get("servers"):
            return operation.servers
    uses = Counter(operation.servers for operation in operations)
    return max(uses, key=lambda servers: uses[servers], default=())


def _plan_parameter(parameter: Parameter) -> RouteParameter:
    return RouteParameter(
        side=parameter.side.name,
        location=parameter.location,
        name=parameter.name,
        required=parameter.required,
        encoding=list(parameter.encoding),
        fields=list_encodings(parameter.encodings),
    )


def _plan_responses(operation: Operation, stem: str) -> dict[str, RouteResponse]:
    results = _list_result_statuses(operation.responses)
    routes = {}
    for status, response in operation.responses.items():
        error = None
        if status not in results or status == "default":
            error = f"{stem}Error{status.replace('default', 'Default')}"
        contents = {}
        if operation.method != "HEAD" and status not in ("204", "304"):
            contents = plan_contents(response.content.values(), is_request=False)
        routes[status] = RouteResponse(
            is_result=status in results,
            error=error,
            contents=list(contents.values()),
            headers={name: _plan_parameter(header) for name, header in response.headers.items()},
        )
    if not results:
        # Nothing is promised, so any success will do.
        routes["2XX"] = RouteResponse(is_result=True, error=None, contents=[_ANY_BYTES], headers={})
    return routes


def _list_result_statuses(responses: Mapping[str, Response]) -> list[str]:
    """A redirect or the default is the result only where nothing better is listed."""
    for start in ("2", "3", "default"):
        statuses = [status for status in responses if status.startswith(start)]
        if statuses:
            return statuses
    return []


def _list_results(route: OperationRoute) -> list[RouteContent]:
    contents = []
    for response in route["responses"].values():
        if response["is_result"]:
            contents += _list_read(response)
    return contents


def _list_read(response: RouteResponse) -> list[RouteContent]:
    """A client never asks for the XML of what it can get as JSON, so that has no annotation."""
    return [content for content in response["contents"] if not content["restates"]]


def _describe(operation: Operation) -> str:
    paragraphs = []
    for key in ("summary", "description"):
        text = operation.metadata.get(key)
        if isinstance(text, str) and text.strip():
            paragraphs.append(text)
    paragraphs.append(operation.name)
    for side in operation.sides.values():
        if side.defect:
            paragraphs.append(f"{side.name} is defective in the contract, so not all is checked.")
    return "\n\n".join(dict.fromkeys(paragraphs))
