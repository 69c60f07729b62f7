"""Serves a bundle of plain schemas over HTTP."""

import json
from urllib.parse import unquote

from stipula.calls.mock.replay import Replay
from stipula.documents.json_types import JsonValue
from stipula.runtime.serving.refusals import Refusal
from stipula.wire.messages import HttpRequest, HttpResponse
from stipula.wire.reading.values import WireError, parse_json_text


def answer_for_definition(replay: Replay, request: HttpRequest) -> HttpResponse:
    """Answer `GET /Name` with a value of that definition. Any other method checks its body."""
    name = unquote(request.target.partition("?")[0][1:])
    subject = replay.contract.subjects.get(name)
    if subject is None or "value" not in subject.sides:
        raise Refusal(404, "The contract has no definition of this name.")
    side = subject.sides["value"]

    if request.method in ("GET", "HEAD"):
        sample = replay.samples.find(side)
        if sample is None:
            raise Refusal(500, "No valid value was found.")
        return _write_json(sample.value)

    try:
        value = parse_json_text(request.body)
    except WireError:
        raise Refusal(400, "The body is not JSON.") from None
    faults = replay.find_side_faults(side, value)
    if faults:
        raise Refusal(400, "; ".join(map(str, faults)))
    for exchange in replay.find_recorded(subject, {"value": value}):
        return _write_json(exchange.get("output"))
    return _write_json(value)


def _write_json(value: JsonValue) -> HttpResponse:
    return HttpResponse(200, (("Content-Type", "application/json"),), json.dumps(value).encode())
