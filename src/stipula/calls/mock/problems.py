"""Writes a mock's refusals."""

import json

from stipula.runtime.serving.refusals import PROBLEM_JSON, Refusal, make_problem
from stipula.wire.messages import HttpResponse

REASON_HEADER = "Stipula-Refusal"

_LONGEST_REASON = 1000


def write_problem(refusal: Refusal) -> HttpResponse:
    """Write a refusal in the form of RFC 9457."""
    headers = {"Content-Type": PROBLEM_JSON, **list_refusal_headers(refusal)}
    body = json.dumps(make_problem(refusal)).encode()
    return HttpResponse(refusal.status, tuple(headers.items()), body)


def list_refusal_headers(refusal: Refusal) -> dict[str, str]:
    """List a refusal's headers.

    One of them gives the reason, since the contract's own error may have no room for it.
    """
    # JSON's escapes keep it to one line of ASCII.
    reason = json.dumps(refusal.message[:_LONGEST_REASON])[1:-1].strip()
    return {REASON_HEADER: reason, **refusal.headers}
