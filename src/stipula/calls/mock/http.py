"""An OpenAPI document, or a bundle of schemas, as an HTTP server."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import unquote

from stipula.calls.mock.replay import Replay
from stipula.calls.mock.samples import without_masks
from stipula.calls.recorded.http_messages import response_in
from stipula.calls.recorded.matching import Values
from stipula.calls.recorded.mcp_calls import parse_or_none
from stipula.contract.http import Operation, Response, SecurityScheme, operations_of
from stipula.documents.pointers import Json
from stipula.runtime.serving.checking import CallViolation, InvalidCallError
from stipula.runtime.serving.refusals import PROBLEM_JSON, Refusal, make_problem, refuse_invalid
from stipula.wire.choosing import content_for, negotiate, response_for, sample_status
from stipula.wire.messages import (
    HttpRequest,
    HttpResponse,
    UnlistedMediaTypeError,
    read_request,
    read_response,
    write_response,
)
from stipula.wire.reading.parameters import RequestHead
from stipula.wire.reading.values import WireError
from stipula.wire.routing import Router

_PREFERRED_STATUS = re.compile(r"\bcode=\"?([2-5]\d\d)")
_REASON_HEADER = "Stipula-Refusal"
_LONGEST_REASON = 1000


class HttpMock:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._router = Router(replay.contract)
        self._has_operations = bool(operations_of(replay.contract))

    def respond(self, request: HttpRequest) -> HttpResponse:
        if not self._has_operations:
            return self._for_definition(request)
        if not (found := self._router.find(request.method, request.target)):
            if methods := self._router.methods(request.target):
                allow = {"Allow": ", ".join(methods)}
                return write_problem(Refusal(405, "This path has no such method.", headers=allow))
            return _problem(404, "The contract has no operation at this path.")
        operation, path_values = found
        head = request.split_head(path_values)
        if not any(all(_is_sent(one, head) for one in need) for need in operation.security):
            return self._refusal(operation, request, Refusal(401, "Credentials are required."))
        try:
            values = read_request(operation, request, path_values)
            faults = self._replay.faults(operation, values)
        except UnlistedMediaTypeError as error:
            return self._refusal(operation, request, Refusal(415, str(error)))
        except WireError as error:
            faults = [CallViolation("input", (), "unreadable", str(error))]
        if faults:
            refusal = refuse_invalid(InvalidCallError(faults), operation.responses)
            return self._refusal(operation, request, refusal)
        return self._answer(operation, request, values)

    def _answer(self, operation: Operation, request: HttpRequest, values: Values) -> HttpResponse:
        preferred = _PREFERRED_STATUS.search(request.header("prefer") or "")
        status, accept = int(preferred[1]) if preferred else None, request.header("accept")
        for recorded in self._recorded(operation, values, accept):
            if status in (None, recorded.status):
                return recorded
        if status is None:
            first = min(
                operation.responses,
                key=lambda key: (key[0] != "2", key != "default", key),
                default="",
            )
            status = sample_status(operation, first) if first[:1].isdigit() else 200
        if not (response := response_for(operation, status)):
            is_silent = not operation.responses and not preferred
            return (
                HttpResponse(204, (), b"")
                if is_silent
                else _problem(400, f"{status} is not listed.")
            )
        if response.content and not negotiate(response.content, accept):
            return _problem(406, f"This is sent as {' or '.join(response.content)}.")
        made = self._made(operation, response, status, accept)
        return made or _problem(500, "No value was found that fits the response. Record one.")

    def _recorded(
        self, operation: Operation, values: Values, accept: str | None
    ) -> Iterator[HttpResponse]:
        """Those that the contract allows: the recording may be of another version."""
        for exchange in self._replay.recorded(operation, values):
            with suppress(WireError, KeyError, ValueError, TypeError):
                recorded = response_in(exchange["output"])
                listed = response_for(operation, recorded.status)
                if listed is None:
                    if recorded.status >= HTTPStatus.BAD_REQUEST:  # no list of errors is complete
                        yield recorded
                    continue
                media_type = recorded.header("content-type") or ""
                content = content_for(listed.content, media_type) if recorded.body else None
                if listed.content and not (content and negotiate({media_type: content}, accept)):
                    continue
                read = read_response(operation, recorded)
                sides = {name: operation.sides[name] for name in read}
                filled = {
                    name: without_masks(side.schema, read[name]) if side.schema else read[name]
                    for name, side in sides.items()
                }
                filled = self._headers(listed, required=True) | filled
                if not any(
                    self._replay.side_faults(operation.sides[n], v) for n, v in filled.items()
                ):
                    yield (
                        recorded
                        if filled == read
                        else write_response(operation, recorded.status, filled)
                    )

    def _headers(self, response: Response, *, required: bool) -> Values:
        return {
            header.side.name: value
            for header in response.headers.values()
            if header.required or not required
            for value in self._replay.sample(header.side, header.examples)
        }

    def _made(
        self, operation: Operation, response: Response, status: int, accept: str | None
    ) -> HttpResponse | None:
        values = self._headers(response, required=False)
        if response.content:
            content = negotiate(response.content, accept) or next(iter(response.content.values()))
            if not (found := self._replay.sample(content.side, content.examples)):
                return None
            values[content.side.name] = found[0]
        with suppress(WireError):
            return write_response(operation, status, values)
        return None

    def _refusal(
        self, operation: Operation, request: HttpRequest, refusal: Refusal
    ) -> HttpResponse:
        """In the contract's own form where it has one, so the reason also goes in a header."""
        status = refusal.status
        response = response_for(operation, status)
        is_success = [*operation.responses] == ["default"]
        accept = request.header("accept")
        if (
            response
            and response.content
            and not is_success
            and (made := self._made(operation, response, status, accept))
        ):
            return made._replace(headers=(*made.headers, _reason_header(refusal.message)))
        return write_problem(refusal)

    def _for_definition(self, request: HttpRequest) -> HttpResponse:
        """`GET /Name` gives a value, and any other method checks the one that it is sent."""
        name = unquote(request.target.partition("?")[0][1:])
        subject = self._replay.contract.subjects.get(name)
        if subject is None or "value" not in subject.sides:
            return _problem(404, "The contract has no definition of this name.")
        side = subject.sides["value"]
        if request.method in ("GET", "HEAD"):
            found = self._replay.sample(side)
            return _json(200, found[0]) if found else _problem(500, "No valid value was found.")
        if (value := parse_or_none(request.body)) is None and request.body.strip() != b"null":
            return _problem(400, "The body is not JSON.")
        if faults := self._replay.side_faults(side, value):
            return _problem(400, "; ".join(map(str, faults)))
        outputs = (call.get("output") for call in self._replay.recorded(subject, {"value": value}))
        return _json(200, next(outputs, value))


def _is_sent(scheme: SecurityScheme, head: RequestHead) -> bool:
    """Any credential passes, if it is in the right place."""
    if not scheme.location:
        return True
    return head.find_credential(scheme.location, scheme.parameter, scheme.scheme) is not None


def _reason_header(reason: str) -> tuple[str, str]:
    return _REASON_HEADER, json.dumps(reason[:_LONGEST_REASON])[1:-1].strip()


def _json(status: int, value: Json) -> HttpResponse:
    return HttpResponse(status, (("Content-Type", "application/json"),), json.dumps(value).encode())


def _problem(status: int, detail: str) -> HttpResponse:
    return write_problem(Refusal(status, detail))


def write_problem(refusal: Refusal) -> HttpResponse:
    headers = (("Content-Type", PROBLEM_JSON), _reason_header(refusal.message))
    body = json.dumps(make_problem(refusal)).encode()
    return HttpResponse(refusal.status, (*headers, *refusal.headers.items()), body)
