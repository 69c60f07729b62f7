"""Chooses the response of an operation, and the media type of a body, that applies."""

from collections.abc import Mapping

from stipula.contract.http import Content, Operation, Response
from stipula.serialising import media


def response_for(operation: Operation, status: int) -> Response | None:
    """Return the response of the code itself, then of its range, then the default."""
    return operation.responses.get(media.best_status(operation.responses, status) or "")


def content_for(contents: Mapping[str, Content], content_type: str) -> Content | None:
    """Return the most specific content that covers a message of this `Content-Type`."""
    return contents.get(media.best_media_type(contents, content_type) or "")


def negotiate(contents: Mapping[str, Content], accept: str | None) -> Content | None:
    """Return the content that an `Accept` header likes best."""
    return contents.get(media.negotiate(contents, accept) or "")


def sample_status(operation: Operation, status: str) -> int:
    """Return a code to which the response listed as `status` applies."""
    if status.isdecimal():
        return int(status)
    if status != "default":
        starts = [int(status[0]) * 100]
    elif any(key.startswith("2") for key in operation.responses):
        starts = [500, 400, 300, 200]  # Beside a success, the default describes the errors.
    else:
        starts = [200, 500, 400, 300]
    listed = {*operation.responses, status}
    for start in starts:
        for code in range(start, start + 100):
            if media.best_status(listed, code) == status:
                return code
    return starts[0]
