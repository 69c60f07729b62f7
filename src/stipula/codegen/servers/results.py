"""Plans what an operation's method may return, and the samples of its errors."""

from typing import NamedTuple

from stipula.codegen.clients.inputs import ANY, annotate_content, join_union
from stipula.codegen.clients.methods import python_names
from stipula.codegen.clients.plans import OperationPlan
from stipula.codegen.clients.runtime.routes import RouteContent, RouteResponse
from stipula.codegen.servers.runtime.bindings import ErrorSample
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.contract.http import Operation
from stipula.documents.json_types import JsonArray
from stipula.schema.values.solving import NoValueError, ValueFinder

# These are the other arguments of a reply's constructor.
_REPLY_KEYWORDS = ("body", "headers", "media_type", "status")


class ReplyClass(NamedTuple):
    """The class of a success that has headers, so that type checkers know them."""

    name: str
    status: int
    body: str
    headers: list[Argument]
    description: str


class ResultPlan(NamedTuple):
    returns: str
    classes: list[ReplyClass]


def plan_result(spelled: SpelledTypes, plan: OperationPlan) -> ResultPlan:
    bodies: list[str] = []
    required_classes: list[str] = []
    classes = []
    for status, response in plan.route["responses"].items():
        if not response["is_result"]:
            continue
        annotations = [_annotate(spelled, plan.operation, each) for each in response["contents"]]
        if status not in plan.operation.responses:
            annotations.append("None")  # The operation lists no success, so any will do.
        annotations = annotations or ["None"]
        if response["headers"] and status.isdecimal():
            reply = _plan_class(spelled, plan, status, join_union(annotations))
            classes.append(reply)
            # With a required header, a bare body would be a mistake that should not type-check.
            if any(header.is_required for header in reply.headers):
                required_classes.append(reply.name)
                continue
        bodies += annotations

    returns = []
    if bodies:
        returns.append(f"Result[{join_union(bodies)}]")
    if required_classes:
        returns.append(f"MaybeAwaitable[{join_union(required_classes)}]")
    return ResultPlan(" | ".join(returns), classes)


def _annotate(spelled: SpelledTypes, operation: Operation, content: RouteContent) -> str:
    if content["form"] == "bytes":
        return "Download"
    if content["form"] == "sequence":
        item = content["side"] and spelled.item(operation.name, content["side"])
        return f"Stream[{item or ANY}]"
    return annotate_content(spelled, operation, content)


def _plan_class(spelled: SpelledTypes, plan: OperationPlan, status: str, body: str) -> ReplyClass:
    operation = plan.operation
    response = operation.responses[status]
    headers = list(response.headers.values())
    names = python_names([header.name for header in headers], also_reserved=_REPLY_KEYWORDS)
    arguments = []
    for header in headers:
        annotation = spelled.side(operation.name, header.side.name) or ANY
        argument = Argument(names[header.name], header.name, annotation, header.required, "")
        arguments.append(argument)
    description = f"{operation.name} answers {status}.\n\n{response.description}"
    return ReplyClass(f"{plan.stem}Reply{status}", int(status), body, arguments, description)


class ErrorSampler:
    """Finds a valid response for each error of a document's operations."""

    def __init__(self) -> None:
        self._finder = ValueFinder()
        self._found: dict[int, JsonArray] = {}

    def sample(self, plan: OperationPlan) -> dict[str, ErrorSample]:
        samples = {}
        for status, response in plan.route["responses"].items():
            # A `default` that is also the result says nothing of what an error looks like.
            if not response["is_result"]:
                samples[status] = self._sample_response(plan.operation, response)
        return samples

    def _sample_response(self, operation: Operation, response: RouteResponse) -> ErrorSample:
        sample = ErrorSample(body=[], headers={})
        if response["contents"]:
            sample["body"] = self._find_value(operation, response["contents"][0]["side"])
        for header in response["headers"].values():
            if header["required"]:
                for value in self._find_value(operation, header["side"]):
                    sample["headers"][header["name"].lower()] = value
        return sample

    def _find_value(self, operation: Operation, side: str | None) -> JsonArray:
        """Return the smallest valid value in a list, which is empty if none was found."""
        schema = operation.sides[side].schema if side else None
        if schema is None:
            return []
        # Operations share the very same schema where the document has them share a response.
        if id(schema) not in self._found:
            try:
                self._found[id(schema)] = [self._finder.find(schema, [schema.root])]
            except NoValueError:
                self._found[id(schema)] = []
        return self._found[id(schema)]
