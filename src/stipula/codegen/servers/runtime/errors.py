"""Turns whatever ends a request early into an error response that the contract lists."""

from collections.abc import Callable
from typing import Any

from pydantic_core import to_json
from starlette.exceptions import HTTPException

from ....runtime.serving.refusals import PROBLEM_JSON, Refusal, fill_error, make_problem
from ....serialising.media import best_status
from ...clients.runtime.errors import ApiError
from .bindings import HttpContract, Sides
from .methods import logger
from .replies import InvalidReplyError, Outgoing, Reply, ReplyWriter

OnRefusal = Callable[[Refusal], ApiError | None]
"""Words a refusal in the service's own way, or returns None to leave it as it is."""


class ErrorWriter:
    """Writes the errors of one operation."""

    def __init__(
        self, contract: HttpContract, name: str, replies: ReplyWriter, on_refusal: OnRefusal | None
    ) -> None:
        route = contract.routes[name]
        self._subject = route["subject"]
        self._responses = route["responses"]
        self._samples = contract.bindings["operations"][name]["samples"]
        self._classes = contract.errors
        self._sides = Sides(contract.package, route["subject"])
        self._replies = replies
        self._on_refusal = on_refusal

    def write(self, error: Exception, accept: str | None) -> Outgoing:
        """Answer for an exception. One that the contract does not list is logged, and is a 500."""
        if isinstance(error, Refusal):
            return self._write_refusal(error, accept)
        if isinstance(error, HTTPException):
            refusal = Refusal(error.status_code, str(error.detail), headers=error.headers)
            return self._write_refusal(refusal, accept)
        # An error with a response is another server's answer to a client that the method used.
        if isinstance(error, ApiError) and not hasattr(error, "response"):
            try:
                return self._write_raised(error, accept)
            except Exception as fault:
                error = fault
        refusal = Refusal(500, "The server failed. Its log has the details.")
        refusal.__cause__ = error
        outgoing = self._write_refusal(refusal, accept)
        # With another status, `on_refusal` has shown that it expected this exception.
        if outgoing.status == 500:
            logger.error("%s failed", self._subject, exc_info=error)
        return outgoing

    def _write_raised(self, error: ApiError, accept: str | None) -> Outgoing:
        status = self._find_status(error)
        if error.body is None:
            return self._write_usual(Refusal(status, error.message, headers=error.headers))
        outgoing = self._replies.write(
            Reply(error.body, status=status, headers=error.headers), accept
        )
        if not isinstance(outgoing.body, bytes):
            raise InvalidReplyError("an error cannot be a stream")
        return outgoing

    def _find_status(self, error: ApiError) -> int:
        """Return the status of an error, if its class belongs to this operation and that status."""
        own_keys = [
            key
            for key, response in self._responses.items()
            if response["error"] and isinstance(error, self._classes[response["error"]])
        ]
        if not own_keys and isinstance(error, tuple(self._classes.values())):
            raise InvalidReplyError(f"{type(error).__name__} belongs to another operation")
        status = error.status
        if not status and own_keys:
            status = 400 if own_keys[0] == "4XX" else 500
        if not 300 <= status <= 599:
            raise InvalidReplyError(f"{type(error).__name__} needs the status of an error")
        if own_keys and best_status(self._responses, status) not in own_keys:
            raise InvalidReplyError(f"the status {status} is not that of {type(error).__name__}")
        return status

    def _write_refusal(self, refusal: Refusal, accept: str | None) -> Outgoing:
        if self._on_refusal is not None:
            try:
                worded = self._on_refusal(refusal)
                if worded is not None:
                    worded.status = worded.status or refusal.status
                    worded.headers = {**refusal.headers, **worded.headers}
                    if best_status(self._responses, worded.status) is None and worded.body:
                        # A refusal must be answered, whether or not the contract foresaw it.
                        headers = [("content-type", "application/json"), *worded.headers.items()]
                        return Outgoing(worded.status, headers, to_json(worded.body))
                    return self._write_raised(worded, accept)
            except Exception:
                logger.exception("on_refusal failed for %s", self._subject)
        return self._write_usual(refusal)

    def _write_usual(self, refusal: Refusal) -> Outgoing:
        """Write a refusal into the sample of its status, or else as RFC 9457 describes."""
        for status in self._list_shapes(refusal.status):
            key = best_status(self._responses, status)
            if key is None or key not in self._samples:
                continue
            headers = self._samples[key]["headers"] | dict(refusal.headers)
            reply = Reply(self._fill_body(key, refusal), status=status, headers=headers)
            try:
                return self._replies.write(reply, None)._replace(status=refusal.status)
            except ValueError:
                break  # No value was found that fits this response.
        return write_problem(refusal)

    def _list_shapes(self, status: int) -> list[int]:
        """A body that is too large, or of the wrong type, is an invalid request as any other."""
        if status in (413, 415):
            return [status, 400, 422]
        return [status]

    def _fill_body(self, key: str, refusal: Refusal) -> Any:
        contents = self._responses[key]["contents"]
        if not contents:
            return None
        side = contents[0]["side"]
        if contents[0]["form"] != "json" and side is None:
            return refusal.message
        sample: Any = next(iter(self._samples[key]["body"]), {})
        return fill_error(sample, self._sides.expect(side), refusal)


def write_problem(refusal: Refusal) -> Outgoing:
    headers = [("content-type", PROBLEM_JSON), *refusal.headers.items()]
    return Outgoing(refusal.status, headers, to_json(make_problem(refusal)))
