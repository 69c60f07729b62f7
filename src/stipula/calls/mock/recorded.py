"""Finds the recorded responses to a call that the contract still allows."""

from collections.abc import Iterator
from http import HTTPStatus

from stipula.calls.mock.calls import MockCall
from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.http_messages import response_in
from stipula.contract.http import Response
from stipula.wire.choosing import content_for, negotiate, response_for
from stipula.wire.messages import HttpResponse, read_response, write_response
from stipula.wire.reading.values import WireError


def find_recorded(replay: Replay, call: MockCall) -> Iterator[HttpResponse]:
    """Yield the recorded responses to a call, the latest first.

    A recording may be of another version, so only those that the contract allows are given.
    """
    for exchange in replay.find_recorded(call.operation, call.values):
        try:
            response = _restore(replay, call, response_in(exchange["output"]))
        except (WireError, KeyError, ValueError, TypeError):
            # Recordings may be written by hand, and one that is malformed is passed over.
            continue
        if response is not None and call.preference.status in (None, response.status):
            yield response


def _restore(replay: Replay, call: MockCall, recorded: HttpResponse) -> HttpResponse | None:
    """Mend the masks and headers of a recorded response. Return None if it stays invalid."""
    operation = call.operation
    listed = response_for(operation, recorded.status)
    if listed is None:
        # No contract's list of errors is complete.
        if recorded.status >= HTTPStatus.BAD_REQUEST:
            return recorded
        return None
    if listed.content and not _is_acceptable(call, listed, recorded):
        return None

    read = read_response(operation, recorded)
    values = {name: replay.samples.unmask(operation.sides[name], read[name]) for name in read}
    for header in listed.headers.values():
        if header.required and header.side.name not in values:
            sample = replay.samples.find(header.side, header.examples, header.name)
            if sample is not None:
                values[header.side.name] = sample.value

    if any(replay.find_side_faults(operation.sides[name], values[name]) for name in values):
        return None
    if values == read:
        return recorded
    return write_response(operation, recorded.status, values)


def _is_acceptable(call: MockCall, listed: Response, recorded: HttpResponse) -> bool:
    media_type = recorded.header("content-type") or ""
    content = content_for(listed.content, media_type)
    if content is None or not recorded.body:
        return False
    return negotiate({media_type: content}, call.accept) is not None
