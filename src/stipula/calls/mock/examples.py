"""Chooses among the examples of an operation's responses."""

from collections.abc import Iterator
from typing import NamedTuple

from stipula.calls.mock.calls import MockCall
from stipula.calls.mock.ids import find_id_name
from stipula.contract.http import TEMPLATE_VARIABLE, Content, Operation, Parameter
from stipula.documents.equality import same_json
from stipula.documents.json_types import JsonValue
from stipula.runtime.serving.refusals import Refusal
from stipula.serialising.media import best_status
from stipula.serialising.styles import plain_text
from stipula.wire.choosing import negotiate, sample_status


class Example(NamedTuple):
    """A named example of a response."""

    name: str
    status: int
    content: Content
    value: JsonValue


def list_statuses(operation: Operation) -> list[str]:
    """List the statuses as they are written, with the one that answers a valid call first."""
    return sorted(operation.responses, key=lambda key: (key[0] != "2", key != "default", key))


def find_preferred_example(call: MockCall) -> Example:
    """Find the example that `Prefer` names. It may belong to any status, unless one is named."""
    examples = list(_list_examples(call))
    for example in examples:
        if example.name == call.preference.example:
            return example
    names = ", ".join(dict.fromkeys(example.name for example in examples)) or "none"
    raise Refusal(400, f"No example is named {call.preference.example}. The examples are: {names}.")


def find_requested_example(call: MockCall) -> Example | None:
    """Find the example that goes with what was sent.

    That is one with the name of the request's own example, or else one with the id in its path.
    """
    examples = list(_list_examples(call))
    # Many documents call the only example of each part `default`, which links it to no error.
    linked = [each for each in examples if each.name != "default" or each.status < 300]
    best = max(linked, key=lambda each: _count_matches(call, each.name), default=None)
    if best and _count_matches(call, best.name):
        return best

    for example in examples:
        if example.status < 300 and _has_id_of_path(call, example.value):
            return example
    return None


def _list_examples(call: MockCall) -> Iterator[Example]:
    operation = call.operation
    wanted = call.preference.status
    for status in list_statuses(operation):
        if wanted and best_status(operation.responses, wanted) != status:
            continue
        contents = dict(operation.responses[status].content)
        while contents:
            # The media types come in the order in which the client likes them.
            content = negotiate(contents, call.accept)
            if content is None:
                break
            for name, value in content.named_examples.items():
                yield Example(name, wanted or sample_status(operation, status), content, value)
            del contents[content.media_type]
            if call.preference.example is None:
                break


def _count_matches(call: MockCall, name: str) -> int:
    """Count the parts of a request that are the example `name`. One that differs rules it out."""
    parts: list[Parameter | Content] = [*call.operation.parameters.values()]
    if call.content:
        parts.append(call.content)
    count = 0
    for part in parts:
        if name not in part.named_examples:
            continue
        if part.side.name not in call.values:
            return 0
        if not _is_alike(part.named_examples[name], call.values[part.side.name]):
            return 0
        count += 1
    return count


def _has_id_of_path(call: MockCall, value: JsonValue) -> bool:
    variables = TEMPLATE_VARIABLE.findall(call.operation.path)
    if not variables or not isinstance(value, dict):
        return False
    id_name = find_id_name(variables[-1], value)
    sent = call.list_parameters("path").get(variables[-1])
    return id_name is not None and _is_alike(value[id_name], sent)


def _is_alike(example: JsonValue, sent: JsonValue) -> bool:
    """Tell whether two values are the same on the wire, as `7` and `"7"` are."""
    return same_json(example, sent) or plain_text(example) == plain_text(sent)
