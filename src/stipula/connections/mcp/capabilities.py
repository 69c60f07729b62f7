"""Declares what Stipula can do for a server, and answers when the server asks for that.

Some servers list a tool only to a client that could answer the tool's own requests. So Stipula
declares what real clients do. It grants nothing by that: it has no roots, and it declines all else.
"""

from stipula.connections.errors import METHOD_NOT_FOUND
from stipula.documents.json_types import JsonObject

_FIRST_REVISION_WITH_MODES = "2025-11-25"
_USER_REJECTED = -1

_ANSWERS: dict[str, JsonObject] = {
    "ping": {"result": {}},
    "roots/list": {"result": {"roots": []}},
    "elicitation/create": {"result": {"action": "decline"}},
    "sampling/createMessage": {
        "error": {"code": _USER_REJECTED, "message": "Stipula has no model to sample from"}
    },
}
_UNKNOWN_METHOD: JsonObject = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}


def list_input_capabilities(revision: str) -> JsonObject:
    """Return the capabilities by which a server may ask its client for input."""
    if revision < _FIRST_REVISION_WITH_MODES:
        return {"roots": {}, "sampling": {}, "elicitation": {}}
    return {"roots": {}, "sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}}


def answer_to(method: str) -> JsonObject:
    """Return the `result` or the `error` with which to answer a server's request."""
    return _ANSWERS.get(method, _UNKNOWN_METHOD)
