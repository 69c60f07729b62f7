"""An OpenAPI document as an HTTP server: it routes a request, checks it, and finds its answer."""

from collections.abc import Mapping

from stipula.calls.mock.answers import Answers
from stipula.calls.mock.calls import MockCall, read_preference
from stipula.calls.mock.definitions import answer_for_definition
from stipula.calls.mock.problems import list_refusal_headers, write_problem
from stipula.calls.mock.recorded import find_recorded
from stipula.calls.mock.replay import Replay
from stipula.calls.mock.store import Store
from stipula.calls.recorded.matching import Values
from stipula.contract.http import Operation, SecurityRequirement, operations_of
from stipula.contract.model import Side
from stipula.runtime.serving.checking import CallViolation, InvalidCallError
from stipula.runtime.serving.refusals import Refusal, fill_error, refuse_invalid
from stipula.wire.choosing import negotiate, response_for
from stipula.wire.messages import HttpRequest, HttpResponse, UnlistedMediaTypeError, read_request
from stipula.wire.reading.parameters import RequestHead
from stipula.wire.reading.values import WireError
from stipula.wire.routing import Router
from stipula.wire.texts import expected_of


class HttpMock:
    """Answers requests, one at a time. A `stateful` one keeps what its clients create."""

    def __init__(self, replay: Replay, *, stateful: bool = False) -> None:
        operations = operations_of(replay.contract)
        self._replay = replay
        self._router = Router(replay.contract)
        self._answers = Answers(replay.samples)
        self._has_operations = bool(operations)
        replay.samples.prepare(_list_unshown_results(operations))
        self._store = None
        if stateful:
            self._store = Store(operations, replay.samples)

    def respond(self, request: HttpRequest) -> HttpResponse:
        try:
            if not self._has_operations:
                return answer_for_definition(self._replay, request)
            return self._route(request)
        except Refusal as refusal:
            return write_problem(refusal)

    def _route(self, request: HttpRequest) -> HttpResponse:
        found = self._router.find(request.method, request.target)
        if found is None:
            methods = self._router.methods(request.target)
            if not methods:
                raise Refusal(404, "The contract has no operation at this path.")
            raise Refusal(
                405, "This path has no such method.", headers={"Allow": ", ".join(methods)}
            )

        operation, path_values = found
        preference = read_preference(request.header("prefer"))
        outcome = None
        try:
            values = self._read_values(operation, request, path_values)
            call = MockCall(operation, request, values, preference)
            # A call that asks for a certain answer changes nothing.
            if self._store and not preference.is_stated:
                outcome = self._store.apply(call)
        except Refusal as refusal:
            return self._write_refusal(operation, request, refusal)

        if outcome is not None:
            return self._answers.answer_from_store(call, outcome)
        if preference.example is None:
            for response in find_recorded(self._replay, call):
                return response
        return self._answers.answer(call)

    def _read_values(
        self, operation: Operation, request: HttpRequest, path_values: Mapping[str, str]
    ) -> Values:
        """Give what a valid request holds, or raise `Refusal`."""
        head = request.split_head(path_values)
        if not any(_is_met(needed, head) for needed in operation.security):
            raise Refusal(401, "Credentials are required.", headers=_write_challenge(operation))
        try:
            values = _list_empty_objects(operation) | read_request(operation, request, path_values)
            faults = self._replay.find_faults(operation, values)
        except UnlistedMediaTypeError as error:
            raise Refusal(415, str(error)) from None
        except WireError as error:
            faults = [CallViolation("input", (), "unreadable", str(error))]
        if faults:
            raise refuse_invalid(InvalidCallError(faults), operation.responses)
        return values

    def _write_refusal(
        self, operation: Operation, request: HttpRequest, refusal: Refusal
    ) -> HttpResponse:
        """Use the contract's own body for the status, where it has one."""
        response = response_for(operation, refusal.status)
        describes_success = list(operation.responses) == ["default"]
        if response is None or not response.content or describes_success:
            return write_problem(refusal)

        content = negotiate(response.content, request.header("accept"))
        if content is None:
            content = next(iter(response.content.values()))
        bodies = self._answers.bodies
        payload = bodies.find_fixed(content)
        if payload is None:
            sample = bodies.find_sample(content)
            if sample is None:
                return write_problem(refusal)
            value = sample.value
            if not sample.is_example:
                value = fill_error(value, expected_of(content.side), refusal)
            payload = bodies.write(content, value)
        headers = list_refusal_headers(refusal)
        return self._answers.write(operation, refusal.status, payload, headers)


def _list_unshown_results(operations: list[Operation]) -> list[Side]:
    """List the bodies of successes that have no example, and so will be made up."""
    sides = []
    for operation in operations:
        for status, response in operation.responses.items():
            if status.startswith("2"):
                sides += [each.side for each in response.content.values() if not each.examples]
    return sides


def _list_empty_objects(operation: Operation) -> Values:
    """An object that is spread over the query, as Spring's `Pageable` is, may have no members."""
    values: Values = {}
    for parameter in operation.parameters.values():
        is_spread = parameter.encoding.style == "form" and parameter.encoding.explode
        if parameter.required and is_spread and expected_of(parameter.side).types == {"object"}:
            values[parameter.side.name] = {}
    return values


def _is_met(needed: SecurityRequirement, head: RequestHead) -> bool:
    """Any credential passes, if it is in the right place."""
    for scheme in needed:
        is_sent_in_request = bool(scheme.location)
        credential = head.find_credential(scheme.location, scheme.parameter, scheme.scheme)
        if is_sent_in_request and credential is None:
            return False
    return True


def _write_challenge(operation: Operation) -> dict[str, str]:
    """Some clients send their credentials only after a 401 has named the scheme."""
    for needed in operation.security:
        for scheme in needed:
            if scheme.scheme:
                return {"WWW-Authenticate": f'{scheme.scheme.title()} realm="mock"'}
    return {}
