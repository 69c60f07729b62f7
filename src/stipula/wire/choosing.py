"""Which of an operation's responses, and which of a body's media types, applies."""

from collections.abc import Mapping

from stipula.contract.http import Content, Operation, Response
from stipula.serialising import media


def response_for(operation: Operation, status: int) -> Response | None:
    """That of the code itself, then of its range, then the default."""
    return operation.responses.get(media.best_status(operation.responses, status) or "")


def content_for(contents: Mapping[str, Content], content_type: str) -> Content | None:
    """The most specific that covers a message of this `Content-Type`."""
    return contents.get(media.best_media_type(contents, content_type) or "")


def negotiate(contents: Mapping[str, Content], accept: str | None) -> Content | None:
    """The one that an `Accept` header likes best."""
    return contents.get(media.negotiate(contents, accept) or "")


def sample_status(operation: Operation, status: str) -> int:
    """A code to which the response listed as `status` applies."""
    if status.isdecimal():
        return int(status)
    has_success = any(key.startswith("2") for key in operation.responses)
    hundreds = (500, 400, 300, 200) if has_success else (200, 500, 400, 300)
    starts = hundreds if status == "default" else (int(status[0]) * 100,)
    codes = (start + step for start in starts for step in range(100))
    listed = {*operation.responses, status}
    return next((code for code in codes if media.best_status(listed, code) == status), starts[0])
