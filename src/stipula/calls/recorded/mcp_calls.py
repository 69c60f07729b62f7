"""Picks the calls out of the messages that pass between an MCP client and its server."""

import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

from stipula.calls.recorded.exchanges import Exchange, new_exchange
from stipula.documents.pointers import Json

# For each method that is a call: its subject's prefix, and the parameter that names it.
_CALLS = {
    "tools/call": ("", "name"),
    "prompts/get": ("prompt:", "name"),
    "resources/read": ("resource:", "uri"),
}
_MOST_PENDING = 10_000


def messages_in(value: Json) -> Iterator[dict[str, Json]]:
    """The JSON-RPC message that `value` is, or those of a batch."""
    batch = value if isinstance(value, list) else [value]
    return (message for message in batch if isinstance(message, dict) and "jsonrpc" in message)


class McpCalls:
    """Pairs calls with their replies. A `session` is whatever keeps the ids of clients apart."""

    def __init__(
        self, on_call: Callable[[Exchange], None], on_tools: Callable[[list[Json]], None]
    ) -> None:
        self._on_call, self._on_tools = on_call, on_tools
        self.endpoints: set[Hashable] = set()
        """The sessions of the older transport, whose replies come on another connection."""
        self._pending: dict[tuple[Hashable, str], tuple[str, Exchange]] = {}

    def sent(self, value: Json, session: Hashable = None) -> None:
        for message in messages_in(value):
            method, params = str(message.get("method")), message.get("params")
            if not isinstance(params, dict):
                continue
            if method == "notifications/cancelled":
                self._unanswered((session, repr(params.get("requestId"))))
            elif method in _CALLS and "id" in message:
                prefix, identifier = _CALLS[method]
                arguments = {} if params.get("arguments") is None else params["arguments"]
                key = (session, repr(message["id"]))
                self._unanswered(key)
                call = new_exchange(f"{prefix}{params.get(identifier)}", arguments)
                self._pending[key] = method, call
                if len(self._pending) > _MOST_PENDING:
                    self._unanswered(next(iter(self._pending)))

    def received(self, value: Json, session: Hashable = None) -> None:
        for message in messages_in(value):
            if "method" in message:  # the server's own request, whose ids are another series
                continue
            result = message.get("result")
            if pending := self._pending.pop((session, repr(message.get("id"))), None):
                method, call = pending
                if message.get("error") is not None:
                    call["error"] = message["error"]
                elif isinstance(result, dict) and result.get("resultType") in (None, "complete"):
                    call |= _tool_result(result) if method == "tools/call" else _result(result)
                self._on_call(call)
            elif isinstance(result, dict) and isinstance(result.get("tools"), list):
                self._on_tools(result["tools"])

    def give_up(self, value: Json, session: Hashable) -> None:
        """These requests will get no reply."""
        for message in messages_in(value):
            if "method" in message:
                self._unanswered((session, repr(message.get("id"))))

    def close(self) -> None:
        for key in list(self._pending):
            self._unanswered(key)

    def _unanswered(self, key: tuple[Hashable, str]) -> None:
        if pending := self._pending.pop(key, None):
            self._on_call(pending[1])


def _result(result: dict[str, Json]) -> Exchange:
    kept = ("description", "messages", "contents")
    return {"output": {key: value for key, value in result.items() if key in kept}}


def _tool_result(result: dict[str, Json]) -> Exchange:
    content, structured = result.get("content"), result.get("structuredContent")
    fields: Exchange = {"isError": True} if result.get("isError") is True else {}
    if structured is None:
        return fields | (
            {"output": content, "structured": False} if isinstance(content, list) else {}
        )
    is_more = isinstance(content, list) and not _repeats(content, structured)
    return fields | {"output": structured} | ({"content": content} if is_more else {})


def _repeats(content: list[Json], structured: Json) -> bool:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return len(content) == 1 and json.loads(content[0]["text"]) == structured
    return False
