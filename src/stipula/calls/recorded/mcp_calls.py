"""Picks the calls out of the messages that pass between an MCP client and its server."""

import codecs
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from pydantic_core import from_json

from stipula.calls.recorded.exchanges import Exchange, make_exchange
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue


class _CallMethod(NamedTuple):
    prefix: str
    """What the names of its subjects start with."""
    naming_parameter: str


class _RequestKey(NamedTuple):
    session: Hashable
    id: str


class _PendingCall(NamedTuple):
    method: str
    exchange: Exchange


_CALL_METHODS = {
    "tools/call": _CallMethod("", "name"),
    "prompts/get": _CallMethod("prompt:", "name"),
    "resources/read": _CallMethod("resource:", "uri"),
}
_KEPT_OF_OTHER_RESULTS = ("description", "messages", "contents")
_MOST_PENDING = 10_000


def parse_or_none(data: bytes) -> Any:
    """Parse JSON, and give None for anything else."""
    try:
        return from_json(data.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError:
        return None


def messages_in(value: JsonValue) -> list[JsonObject]:
    """Return the JSON-RPC message that `value` is, or those of a batch."""
    if not isinstance(value, list):
        value = [value]
    return [message for message in value if isinstance(message, dict) and "jsonrpc" in message]


class McpCalls:
    """Pairs calls with their replies. A `session` is whatever keeps the ids of clients apart."""

    def __init__(
        self, on_call: Callable[[Exchange], None], on_tools: Callable[[JsonArray], None]
    ) -> None:
        self._on_call = on_call
        self._on_tools = on_tools
        self._pending: dict[_RequestKey, _PendingCall] = {}
        self.sse_sessions: set[Hashable] = set()
        """The sessions of the older transport, whose replies come on another connection."""

    def note_sent(self, value: JsonValue, session: Hashable = None) -> None:
        """Take a message, or a batch, from the client."""
        for message in messages_in(value):
            method = str(message.get("method"))
            params = message.get("params")
            if not isinstance(params, dict):
                continue
            if method == "notifications/cancelled":
                self._end_unanswered(_key_of(session, params.get("requestId")))
            elif method in _CALL_METHODS and "id" in message:
                self._begin(_key_of(session, message["id"]), method, params)

    def note_received(self, value: JsonValue, session: Hashable = None) -> None:
        """Take a message, or a batch, from the server."""
        for message in messages_in(value):
            if "method" in message:  # The server's own requests have another series of ids.
                continue
            result = message.get("result")
            pending = self._pending.pop(_key_of(session, message.get("id")), None)
            if pending:
                _add_reply(pending, message)
                self._on_call(pending.exchange)
            elif isinstance(result, dict) and isinstance(result.get("tools"), list):
                self._on_tools(result["tools"])

    def give_up(self, value: JsonValue, session: Hashable) -> None:
        """Pass these requests on without a reply, since none will come."""
        for message in messages_in(value):
            if "method" in message:
                self._end_unanswered(_key_of(session, message.get("id")))

    def close(self) -> None:
        for key in list(self._pending):
            self._end_unanswered(key)

    def _begin(self, key: _RequestKey, method: str, params: JsonObject) -> None:
        self._end_unanswered(key)  # The client has used this id before.
        prefix, naming_parameter = _CALL_METHODS[method]
        arguments = params.get("arguments")
        if arguments is None:
            arguments = {}
        exchange = make_exchange(f"{prefix}{params.get(naming_parameter)}", arguments)
        self._pending[key] = _PendingCall(method, exchange)
        if len(self._pending) > _MOST_PENDING:
            oldest = next(iter(self._pending))
            self._end_unanswered(oldest)

    def _end_unanswered(self, key: _RequestKey) -> None:
        if key in self._pending:
            self._on_call(self._pending.pop(key).exchange)


def _key_of(session: Hashable, request_id: JsonValue) -> _RequestKey:
    # An id may be any JSON value, and 1 differs from "1".
    return _RequestKey(session, repr(request_id))


def _add_reply(call: _PendingCall, reply: JsonObject) -> None:
    result = reply.get("result")
    if reply.get("error") is not None:
        call.exchange["error"] = reply["error"]
    elif not isinstance(result, dict) or result.get("resultType") not in (None, "complete"):
        return  # The server wants more input, so this is not yet the call's result.
    elif call.method == "tools/call":
        _add_tool_result(call.exchange, result)
    else:
        call.exchange["output"] = {
            key: value for key, value in result.items() if key in _KEPT_OF_OTHER_RESULTS
        }


def _add_tool_result(exchange: Exchange, result: JsonObject) -> None:
    content = result.get("content")
    structured = result.get("structuredContent")
    if result.get("isError") is True:
        exchange["isError"] = True
    if structured is not None:
        exchange["output"] = structured
        if isinstance(content, list) and not _only_repeats(content, structured):
            exchange["content"] = content
    elif isinstance(content, list):
        exchange["output"] = content
        exchange["structured"] = False


def _only_repeats(content: JsonArray, structured: JsonValue) -> bool:
    """Tell whether a result's content is just its structured value again, as text."""
    match content:
        case [{"text": str(text)}]:
            return bool(parse_or_none(text.encode()) == structured)
    return False
