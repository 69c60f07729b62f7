"""Which statuses came or went, and which responses stand for each other."""

from collections.abc import Iterator
from itertools import count

from stipula.compare.kinds.openapi.media_types import compare_media_types
from stipula.compare.kinds.openapi.messages import Message
from stipula.compare.kinds.openapi.pairs import Found, MessagePair
from stipula.compare.kinds.openapi.parameters import compare_parameters
from stipula.compare.pending import PendingFinding, Witness
from stipula.contract.http import Operation, Response


def compare_responses(request: MessagePair) -> Iterator[Found]:
    old = request.old.operation
    new = request.new.operation
    listed = sorted({*old.responses, *new.responses})
    for status in listed:
        before = _find_response(old, status)
        after = _find_response(new, status)
        code = _sample_code(status, listed)
        # One version may not list the status. Its message then only gives the direction.
        old_message = Message(old, before or after, code)
        new_message = Message(new, after or before, code)
        pair = MessagePair(old_message, new_message, request.writer, status)
        if _is_withdrawn_success(status, old, new):
            yield _judge_withdrawal(pair, listed)
        elif before and after:
            yield from compare_parameters(pair)
            yield from compare_media_types(pair)
        elif after:
            yield _judge_new_status(pair)
        elif not (_is_range(status) and _statuses_in_class(new, status[0])):
            message = f"The response {status} is no longer listed."
            yield pair.make_finding("response-removed", message, status, verdict="compatible")


def _find_response(operation: Operation, status: str) -> Response | None:
    for key in (status, f"{status[0]}XX", "default"):
        if key in operation.responses:
            return operation.responses[key]
    return None


def _is_range(status: str) -> bool:
    return status.endswith("XX")


def _statuses_in_class(operation: Operation, digit: str) -> list[str]:
    return [status for status in operation.responses if status.startswith(digit)]


def _sample_code(status: str, listed: list[str]) -> int:
    """Choose a code to which no entry of either version applies that is more specific."""
    if status.isdigit():
        return int(status)
    digit = status[0]
    if status == "default":
        unlisted = [digit for digit in "54321" if f"{digit}XX" not in listed]
        digit = next(iter(unlisted), "5")
    return next(code for code in count(int(digit) * 100) if str(code) not in listed)


def _list_successes(operation: Operation) -> list[str]:
    """List the 2xx statuses, or the redirects if the operation has none."""
    return _statuses_in_class(operation, "2") or _statuses_in_class(operation, "3")


def _is_withdrawn_success(status: str, old: Operation, new: Operation) -> bool:
    if status not in _list_successes(old):
        return False
    heirs = _statuses_in_class(new, status[0])
    if status in heirs or any(map(_is_range, heirs)) or (heirs and _is_range(status)):
        return False
    # A default takes the place of a success only where no other success is listed.
    return "default" not in new.responses or bool(_list_successes(new))


def _judge_withdrawal(pair: MessagePair, listed: list[str]) -> PendingFinding:
    message = f"The response {pair.status} is gone."
    finding = pair.make_finding("response-removed", message, pair.status)
    # The witness is a success that the receiver does not know. For a client, that is a new one.
    sender = pair.sender.operation
    statuses = [pair.status]
    if pair.direction == "output":
        statuses = _list_successes(sender)
    for status in statuses:
        if not _find_response(pair.receiver.operation, status):
            unknown = Message(sender, sender.responses[status], _sample_code(status, listed))
            finding.witness = Witness(None, pair.writer.write(unknown))
            break
    return finding


def _judge_new_status(pair: MessagePair) -> PendingFinding:
    """Judge a newly listed status. Clients must expect any error, but not a new success."""
    status = pair.status
    successes = _list_successes(pair.old.operation)
    if pair.direction == "output" and any(one[0] == status[0] for one in successes):
        message = f"The operation may now answer {status}, which old clients may not expect."
        return pair.make_finding("response-added", message, status, verdict="review")
    return pair.make_finding("response-added", f"The response {status} is new.", status)
