"""Serves a tool list over MCP."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, CallToolResult, GetPromptResult, ReadResourceResult
from pydantic import BaseModel, ValidationError

from stipula.calls.mock.replay import Replay
from stipula.calls.recorded.call_matcher import Values
from stipula.calls.recorded.exchanges import Exchange
from stipula.contract.kinds import LISTINGS, RESOURCE, TEMPLATE
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.runtime.serving.mcp_server import Context, ContractServer, ResourceRequest

_Result = TypeVar("_Result", bound=BaseModel)


def make_mcp_server(replay: Replay) -> ContractServer:
    subjects = replay.contract.subjects.values()
    listing = dict(replay.contract.metadata)
    for section, listed in LISTINGS.items():
        listing[section] = [subject.entry for subject in subjects if subject.kind is listed.kind]
    answers = _McpAnswers(replay)
    return ContractServer(
        "stipula-mock", listing, answers.call_tool, answers.get_prompt, answers.read_resource
    )


class _McpAnswers:
    """The handlers of a mock. Each tries the recordings, and then makes an answer up."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._subjects = replay.contract.subjects

    async def call_tool(self, context: Context, name: str, arguments: Values) -> CallToolResult:
        tool = self._subjects[name]
        values = {"input": arguments}
        faults = self._replay.find_faults(tool, values)
        if faults:
            text = f"The arguments do not fit {tool.name}: {'; '.join(map(str, faults))}"
            return CallToolResult.model_validate({"content": [_make_text(text)], "isError": True})

        for exchange in self._replay.find_recorded(tool, values):
            _raise_recorded_error(exchange)
            with suppress(ValidationError):
                return CallToolResult.model_validate(self._restore_result(tool, exchange))

        side = tool.sides.get("output")
        if side is None:
            return CallToolResult.model_validate(
                {"content": [_make_text(f"The result of {name}.")]}
            )
        sample = self._replay.samples.find(side)
        if sample is None:
            message = f"No value was found that fits the output schema of {name}. Record one."
            raise MCPError(code=INTERNAL_ERROR, message=message)
        return CallToolResult.model_validate(_make_structured_result(sample.value))

    async def get_prompt(self, context: Context, name: str, arguments: Values) -> GetPromptResult:
        prompt = self._subjects[f"prompt:{name}"]
        made = {"messages": [{"role": "user", "content": _make_text(f"The prompt {name}.")}]}
        return _choose_result(GetPromptResult, self._replay.find_recorded(prompt, arguments), made)

    async def read_resource(self, context: Context, request: ResourceRequest) -> ReadResourceResult:
        kind = TEMPLATE
        if request.variables is None:
            kind = RESOURCE
        resource = self._subjects[f"{kind.name}:{request.listed_as}"]
        media_type = str(request.media_type or "text/plain")
        text = f"The resource {request.uri}."
        if media_type.endswith("json"):
            text = "{}"
        made = {"contents": [{"uri": request.uri, "mimeType": media_type, "text": text}]}
        recorded = self._replay.find_recorded(resource, {}, f"resource:{request.uri}")
        return _choose_result(ReadResourceResult, recorded, made)

    def _restore_result(self, tool: Subject, exchange: Exchange) -> JsonObject | None:
        """Turn a recorded answer into a tool's result.

        Return None if the contract does not allow it, as when it is from another version.
        """
        output = exchange["output"]
        side = tool.sides.get("output")
        is_error = exchange.get("isError") is True
        if exchange.get("structured") is False:
            if side and not is_error:
                return None
            return {"content": output, "isError": is_error}

        if side and not is_error:
            output = self._replay.samples.unmask(side, output)
            if self._replay.find_side_faults(side, output):
                return None
        if isinstance(output, str) and not side:
            return {"content": [_make_text(output)], "isError": is_error}
        result = _make_structured_result(output) | {"isError": is_error}
        if "content" in exchange:
            result["content"] = exchange["content"]
        return result


def _choose_result(model: type[_Result], recorded: Iterable[Exchange], made: JsonObject) -> _Result:
    """Return the first recorded answer that is a valid `model`, or else the one `made` up."""
    for exchange in recorded:
        _raise_recorded_error(exchange)
        with suppress(ValidationError):
            return model.model_validate(exchange["output"])
    return model.model_validate(made)


def _make_structured_result(value: JsonValue) -> JsonObject:
    """Make a result that holds `value` twice, since some clients read only its text."""
    text = json.dumps(value, ensure_ascii=False)
    return {"content": [_make_text(text)], "structuredContent": value}


def _make_text(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _raise_recorded_error(exchange: Exchange) -> None:
    if "output" in exchange:
        return
    error = exchange["error"]
    if not isinstance(error, dict):
        error = {}
    code = error.get("code")
    if type(code) is not int:
        code = INTERNAL_ERROR
    raise MCPError(code=code, message=str(error.get("message")), data=error.get("data"))
