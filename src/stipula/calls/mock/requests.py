"""Finds the operation that a request calls, and checks the request against it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.call_matcher import Values
from stipula.contract.http import TEMPLATE_VARIABLE, Operation, SecurityRequirement, operations_of
from stipula.contract.kinds import OPERATION
from stipula.runtime.serving.checking import CallViolation, InvalidCallError
from stipula.runtime.serving.refusals import Refusal, refuse_invalid
from stipula.wire.messages import HttpRequest, UnlistedMediaTypeError, read_request
from stipula.wire.parameters import reader_of
from stipula.wire.reading.parameters import RequestHead
from stipula.wire.reading.values import WireError
from stipula.wire.routing import Router

# Browsers and HTTP libraries write these themselves, so no caller can be held to their schemas.
_UNCHECKED_PARTS = {
    f"header {name}"
    for name in ("accept", "accept-encoding", "content-length", "content-type", "host")
}


class Reading(NamedTuple):
    """A request as one operation sees it. It holds either the values or why they are refused."""

    operation: Operation
    values: Values
    refusal: Refusal | None


class RequestReader:
    """Reads the requests to one contract."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._router = Router(replay.contract)
        self._twins: dict[tuple[str, str], list[Operation]] = defaultdict(list)
        for operation in operations_of(replay.contract):
            if operation.kind is OPERATION:
                self._twins[_shape_of(operation)].append(operation)

    def read(self, request: HttpRequest) -> Reading:
        """Route and check a request. Raises `Refusal` if no operation has its path and method."""
        found = self._router.find(request.method, request.target)
        if found is None:
            raise self._refuse_unknown(request)
        routed, path_values = found

        # Real documents list `/a/{id}` beside `/a/{slug}`. The first that fits gets the call.
        twins = [routed, *[each for each in self._twins[_shape_of(routed)] if each is not routed]]
        twins.sort(key=lambda twin: -_count_fixed_fields(twin, request))
        readings = []
        for twin in twins:
            renamed = dict(zip(_list_variables(twin), path_values.values(), strict=False))
            try:
                return Reading(twin, self._read_values(twin, request, renamed), None)
            except Refusal as refusal:
                readings.append(Reading(twin, {}, refusal))
        return readings[0]

    def _refuse_unknown(self, request: HttpRequest) -> Refusal:
        methods = self._router.methods(request.target)
        if not methods:
            return Refusal(404, "The contract has no operation at this path.")
        return Refusal(405, "This path has no such method.", headers={"Allow": ", ".join(methods)})

    def _read_values(
        self, operation: Operation, request: HttpRequest, path_values: Mapping[str, str]
    ) -> Values:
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
        faults = [fault for fault in faults if fault.part not in _UNCHECKED_PARTS]
        if request.body:
            # A body in a syntax that is not read, such as XML, has no value but is not missing.
            faults = [fault for fault in faults if (fault.part, fault.code) != ("body", "missing")]
        if faults:
            raise refuse_invalid(InvalidCallError(faults), operation.responses)
        return values


def _shape_of(operation: Operation) -> tuple[str, str]:
    return operation.method, TEMPLATE_VARIABLE.sub("{}", operation.bare_path)


def _list_variables(operation: Operation) -> list[str]:
    return list(dict.fromkeys(TEMPLATE_VARIABLE.findall(operation.bare_path)))


def _count_fixed_fields(operation: Operation, request: HttpRequest) -> int:
    """Count the fields of a path such as `/a?action=list` that were sent, less the others."""
    fixed = set(re.split("[?#&]", operation.path)[1:])
    sent = set(request.target.partition("?")[2].split("&"))
    return len(fixed & sent) - len(fixed - sent)


def _list_empty_objects(operation: Operation) -> Values:
    """Give each required object that is spread over the query the value `{}`.

    A caller who sends none of its members, as for Spring's `Pageable`, has still sent it.
    """
    values: Values = {}
    for parameter in operation.parameters.values():
        if parameter.required and reader_of(parameter).is_spread_object:
            values[parameter.side.name] = {}
    return values


def _is_met(needed: SecurityRequirement, head: RequestHead) -> bool:
    """Tell whether a request has a credential in each place that is needed. Any value passes."""
    for scheme in needed:
        is_sent_in_request = bool(scheme.location)
        credential = head.find_credential(scheme.location, scheme.parameter, scheme.scheme)
        if is_sent_in_request and credential is None:
            return False
    return True


def _write_challenge(operation: Operation) -> dict[str, str]:
    """Write the header of a 401, without which some clients do not send their credentials."""
    for needed in operation.security:
        for scheme in needed:
            if scheme.scheme:
                return {"WWW-Authenticate": f'{scheme.scheme.title()} realm="mock"'}
    return {}
