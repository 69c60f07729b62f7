"""Makes the response to a valid call from the contract, or from what a store holds."""

from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from typing import Any

from stipula.calls.mock.bodies import Bodies, is_stream
from stipula.calls.mock.calls import MockCall
from stipula.calls.mock.examples import (
    Example,
    find_preferred_example,
    find_requested_example,
    list_statuses,
)
from stipula.calls.mock.ids import find_id_name
from stipula.calls.mock.members import find_cursor, get_member, put_member
from stipula.calls.mock.pages import Page, Pager, lengthen
from stipula.calls.mock.samples import Sample, Samples
from stipula.calls.mock.store import Outcome
from stipula.calls.mock.things import find_envelope, fit_thing
from stipula.contract.http import TEMPLATE_VARIABLE, Content, Operation, Response
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.runtime.serving.refusals import Refusal
from stipula.serialising.bodies import Payload
from stipula.serialising.paging import Paging
from stipula.serialising.styles import plain_text
from stipula.wire.choosing import negotiate, response_for, sample_status
from stipula.wire.messages import HttpResponse
from stipula.wire.paging import find_list, find_paging, simplify_name
from stipula.wire.parameters import write_parameter
from stipula.wire.texts import expected_of

# A made-up value of one of these would make a client misread the body, or page for ever.
_UNMADE_HEADERS = ("content-encoding", "content-length", "link", "transfer-encoding")
_TOTALS = ("count", "total", "totalcount")


class Answers:
    """Makes up the responses to valid calls, from the contract's examples and schemas."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self.bodies = Bodies(samples)
        self._find_paging = cache(find_paging)
        self._make_headers = cache(self._make_all_headers)

    def answer(self, call: MockCall) -> HttpResponse:
        """Give an example that the call asks for, or else the usual response."""
        example: Example | None
        if call.preference.example is not None:
            example = find_preferred_example(call)
        else:
            example = find_requested_example(call)
            if example is None or not self.bodies.is_valid_example(example.content, example.value):
                return self._answer_as_usual(call)
        payload = self.bodies.write_example(example.content, example.value)
        return self.write(call.operation, example.status, payload)

    def answer_from_store(self, call: MockCall, outcome: Outcome) -> HttpResponse:
        """Fit what the store has found or done to the operation's first success."""
        status = _choose_status(call.operation)
        headers = {}
        if outcome.is_new:
            headers["location"] = outcome.location
            if "201" in call.operation.responses:
                status = HTTPStatus.CREATED
        content = self.choose_content(call, status)
        if content is None:
            return self.write(call.operation, status, None, headers)
        fixed = self.bodies.find_fixed(content)
        if is_stream(content) or (fixed and not self._samples.cursor(content.side).names):
            return self.write(call.operation, status, fixed, headers)

        model = self._find_sample(content).value
        if isinstance(outcome.found, list):
            return self._answer_with_list(call, status, content, model, outcome.found)
        value = self._show_thing(call, content, model, outcome)
        return self.write(call.operation, status, self.bodies.write(content, value), headers)

    def choose_content(self, call: MockCall, status: int) -> Content | None:
        """Choose the media type to answer in, or return None if the response has no body.

        Raises `Refusal` if the client accepts none of them.
        """
        response = response_for(call.operation, status)
        if response is None or not response.content:
            return None
        # An API that can answer whole or as a stream is often told which by the body.
        if call.find_input("body stream") is True or call.values.get("query stream") is True:
            for content in response.content.values():
                if is_stream(content):
                    return content
        chosen = negotiate(response.content, call.accept)
        if chosen is None and "header accept" in call.operation.sides:
            # Such a document says what to send there, and may itself answer with something else.
            chosen = next(iter(response.content.values()))
        if chosen is None:
            raise Refusal(406, f"This is sent as {' or '.join(response.content)}.")
        return chosen

    def write(
        self,
        operation: Operation,
        status: int,
        payload: Payload | None,
        headers: Mapping[str, str] | None = None,
    ) -> HttpResponse:
        """Write a response with the listed headers, and with `headers` in place of those."""
        response = response_for(operation, status)
        written: dict[str, str] = {}
        if response is not None:
            written |= self._make_headers(response)
        written |= headers or {}
        if payload is None:
            return HttpResponse(status, tuple(written.items()))
        written["content-type"] = payload.content_type
        return HttpResponse(status, tuple(written.items()), payload.data)

    def _answer_as_usual(self, call: MockCall) -> HttpResponse:
        """Answer with an example, a page of a list or a made-up value."""
        operation = call.operation
        status = call.preference.status or _choose_status(operation)
        if call.preference.status and response_for(operation, status) is None:
            raise Refusal(400, f"{status} is not listed.")
        content = self.choose_content(call, status)
        if content is None:
            return self.write(operation, status, None)
        fixed = self.bodies.find_fixed(content)
        if fixed:
            return self.write(operation, status, fixed)

        sample = self._find_sample(content)
        paging = self._find_paging(operation)
        if paging and status < HTTPStatus.MULTIPLE_CHOICES:
            page = self._cut_sample(Pager(self._samples, call, paging, content), sample, paging)
            if page is not None:
                return self._write_page(call, status, content, page)
        value = sample.value
        if not sample.is_example:
            value = self._echo_path(call, content, value)
        return self.write(operation, status, self.bodies.write(content, value))

    def _cut_sample(self, pager: Pager, sample: Sample, paging: Paging) -> Page | None:
        """Cut the page that the call asks for out of a sample's list.

        An example's items are the whole list. Made-up items are multiplied to fill several pages.
        """
        items = get_member(sample.value, paging["items"])
        if not isinstance(items, list):
            return None
        page = None
        if not sample.is_example:
            page = pager.cut(sample.value, lengthen(items))
        return page or pager.cut(sample.value, items, is_short=True)

    def _write_page(
        self, call: MockCall, status: int, content: Content, page: Page
    ) -> HttpResponse:
        payload = self.bodies.write(content, page.value)
        return self.write(call.operation, status, payload, page.headers)

    def _answer_with_list(
        self, call: MockCall, status: int, content: Content, model: Any, things: list[JsonObject]
    ) -> HttpResponse:
        """Put the stored things into `model`, which is a valid body, as its list."""
        paging = self._find_paging(call.operation)
        path = find_list(content.side.readable_schema)
        if paging:
            path = paging["items"]
        if path is None:
            return self._answer_as_usual(call)
        item = find_cursor(self._samples.cursor(content.side), path).child(0)
        items = [fit_thing(self._samples, thing, item) for thing in things]
        if paging:
            page = Pager(self._samples, call, paging, content).cut(model, items)
            if page is not None:
                return self._write_page(call, status, content, page)

        value = put_member(model, path, items)
        if isinstance(value, dict):
            value |= {name: len(items) for name in value if simplify_name(name) in _TOTALS}
        return self.write(call.operation, status, self.bodies.write(content, value))

    def _show_thing(
        self, call: MockCall, content: Content, model: JsonValue, outcome: Outcome
    ) -> JsonValue:
        """Put one stored thing into `model`, which is a valid body."""
        assert isinstance(outcome.found, dict)
        cursor = self._samples.cursor(content.side)
        if not isinstance(model, dict):
            # A response that is a plain value mostly holds the id.
            id_name = find_id_name("id", outcome.found)
            thing_id = outcome.found.get(id_name or "")
            return self._choose_valid(
                content, [thing_id, plain_text(thing_id), outcome.found, model]
            )
        path = find_envelope(cursor, outcome.noun)
        shown = fit_thing(self._samples, outcome.found, find_cursor(cursor, path))
        if call.operation.method == "DELETE" and isinstance(shown, dict):
            shown |= {name: True for name in cursor.names if name == "deleted"}
        return self._choose_valid(content, [put_member(model, path, shown or model), model])

    def _choose_valid(self, content: Content, values: list[Any]) -> JsonValue:
        """Return the first of `values` that fits the content, or else the last."""
        for value in values:
            if value is not None and self._samples.fits(content.side.readable_schema, value):
                break
        chosen: JsonValue = value
        return chosen

    def _echo_path(self, call: MockCall, content: Content, value: JsonValue) -> JsonValue:
        """Give a made-up value the id in the request's path, as 7 for `GET /pets/7`.

        An id for which the contract has examples is left alone.
        """
        variables = TEMPLATE_VARIABLE.findall(call.operation.path)
        if not isinstance(value, dict) or not variables or not call.operation.path.endswith("}"):
            return value
        id_name = find_id_name(variables[-1], value)
        if id_name is None:
            return value
        id_schemas = self._samples.cursor(content.side).child(id_name).nodes
        if any("examples" in node for node in id_schemas):
            return value
        sent = plain_text(call.list_parameters("path").get(variables[-1]))
        # The path and the response need not agree on whether an id is a number.
        expected = expected_of(content.side).member(id_name)
        return self._choose_valid(content, [value | {id_name: expected.convert(sent)}, value])

    def _find_sample(self, content: Content) -> Sample:
        sample = self.bodies.find_sample(content)
        if sample is None:
            raise Refusal(500, "No value was found that fits the response. Record one.")
        return sample

    def _make_all_headers(self, response: Response) -> dict[str, str]:
        headers = {}
        for name, header in response.headers.items():
            if name in _UNMADE_HEADERS:
                continue
            sample = self._samples.find(header.side, header.examples, header.name)
            if sample is not None:
                headers[name] = write_parameter(header, sample.value)
        return headers


def _choose_status(operation: Operation) -> int:
    """Give the first success that is listed."""
    statuses = list_statuses(operation)
    if not statuses:
        return HTTPStatus.NO_CONTENT
    if statuses[0] == "default":
        return HTTPStatus.OK
    return sample_status(operation, statuses[0])
