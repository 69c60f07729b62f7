"""Serves an OpenAPI document over HTTP, by finding the answer to each request."""

from stipula.calls.mock.answers import Answers
from stipula.calls.mock.calls import MockCall, read_preference
from stipula.calls.mock.definitions import answer_for_definition
from stipula.calls.mock.problems import list_refusal_headers, write_problem
from stipula.calls.mock.recorded import find_recorded
from stipula.calls.mock.replay import Replay
from stipula.calls.mock.requests import RequestReader
from stipula.calls.mock.store import Store
from stipula.contract.http import Operation, operations_of
from stipula.contract.model import Side
from stipula.runtime.serving.refusals import Refusal, fill_error
from stipula.wire.choosing import negotiate, response_for
from stipula.wire.messages import HttpRequest, HttpResponse
from stipula.wire.texts import expected_of


class HttpMock:
    """Answers requests, one at a time. A `stateful` one keeps what its clients create."""

    def __init__(self, replay: Replay, *, stateful: bool = False) -> None:
        operations = operations_of(replay.contract)
        self._replay = replay
        self._reader = RequestReader(replay)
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
            return self._answer(request)
        except Refusal as refusal:
            return write_problem(refusal)

    def _answer(self, request: HttpRequest) -> HttpResponse:
        operation, values, refusal = self._reader.read(request)
        if refusal:
            return self._write_refusal(operation, request, refusal)
        call = MockCall(operation, request, values, read_preference(request.header("prefer")))

        # A call that asks for a certain answer changes nothing.
        if self._store and not call.preference.is_stated:
            try:
                outcome = self._store.apply(call)
            except Refusal as refusal:
                return self._write_refusal(operation, request, refusal)
            if outcome is not None:
                return self._answers.answer_from_store(call, outcome)

        if call.preference.example is None:
            for response in find_recorded(self._replay, call):
                return response
        return self._answers.answer(call)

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
