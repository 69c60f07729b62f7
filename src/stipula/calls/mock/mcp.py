"""A tool list as an MCP server."""

import json
from typing import TypeVar

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, CallToolResult, GetPromptResult, ReadResourceResult
from pydantic import BaseModel, ValidationError

from stipula.calls.mock.replay import Replay
from stipula.calls.mock.samples import without_masks
from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.matching import Values
from stipula.contract.kinds import LISTINGS, RESOURCE, TEMPLATE
from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.runtime.serving.mcp_server import Context, ContractServer, ResourceRequest

_Result = TypeVar("_Result", bound=BaseModel)


def mcp_server(replay: Replay) -> ContractServer:
    subjects = replay.contract.subjects.values()
    listing = dict(replay.contract.metadata)
    for section, listed in LISTINGS.items():
        listing[section] = [subject.entry for subject in subjects if subject.kind is listed.kind]
    answers = _McpAnswers(replay)
    return ContractServer(
        "stipula-mock", listing, answers.call_tool, answers.get_prompt, answers.read_resource
    )


class _McpAnswers:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._subjects = replay.contract.subjects

    async def call_tool(self, context: Context, name: str, arguments: Values) -> CallToolResult:
        tool = self._subjects[name]
        values = {"input": arguments}
        if faults := self._replay.faults(tool, values):
            text = f"The arguments do not fit {tool.name}: {'; '.join(map(str, faults))}"
            return CallToolResult.model_validate({"content": _text(text), "isError": True})
        for exchange in self._replay.recorded(tool, values):
            _raise_error_of(exchange)
            if result := _validated(CallToolResult, self._recorded_result(tool, exchange)):
                return result
        if not (side := tool.sides.get("output")):
            return CallToolResult.model_validate({"content": _text(f"The result of {tool.name}.")})
        for value in self._replay.sample(side):
            return CallToolResult.model_validate(_structured(value))
        message = f"No value was found that fits the output schema of {tool.name}. Record one."
        raise MCPError(code=INTERNAL_ERROR, message=message)

    async def get_prompt(self, context: Context, name: str, arguments: Values) -> GetPromptResult:
        prompt = self._subjects[f"prompt:{name}"]
        made = {"messages": [{"role": "user", "content": _text(f"The prompt {name}.")[0]}]}
        return self._answer(GetPromptResult, prompt, arguments, prompt.name, made)

    async def read_resource(self, context: Context, request: ResourceRequest) -> ReadResourceResult:
        kind = RESOURCE if request.variables is None else TEMPLATE
        resource = self._subjects[f"{kind.name}:{request.listed_as}"]
        media_type = str(request.media_type or "text/plain")
        text = "{}" if media_type.endswith("json") else f"The resource {request.uri}."
        made = {"contents": [{"uri": request.uri, "mimeType": media_type, "text": text}]}
        return self._answer(ReadResourceResult, resource, {}, f"resource:{request.uri}", made)

    def _answer(
        self, model: type[_Result], subject: Subject, values: Values, name: str, made: Json
    ) -> _Result:
        for exchange in self._replay.recorded(subject, values, name):
            _raise_error_of(exchange)
            if result := _validated(model, exchange["output"]):
                return result
        return model.model_validate(made)

    def _recorded_result(self, tool: Subject, exchange: Exchange) -> Json:
        """None if the contract does not allow it: the recording may be of another version."""
        output, side = exchange["output"], tool.sides.get("output")
        is_error = exchange.get("isError") is True
        if exchange.get("structured") is False:
            return {"content": output, "isError": is_error} if is_error or not side else None
        if side and side.schema and not is_error:
            output = without_masks(side.schema, output)
            if self._replay.side_faults(side, output):
                return None
        if isinstance(output, str) and not side:
            return {"content": _text(output), "isError": is_error}
        given = {"content": exchange["content"]} if "content" in exchange else {}
        return _structured(output) | given | {"isError": is_error}


def _structured(value: Json) -> dict[str, Json]:
    return {"content": _text(json.dumps(value, ensure_ascii=False)), "structuredContent": value}


def _text(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


def _raise_error_of(exchange: Exchange) -> None:
    if "output" not in exchange:
        error = exchange["error"] if isinstance(exchange["error"], dict) else {}
        code = error["code"] if type(error.get("code")) is int else INTERNAL_ERROR
        raise MCPError(code=code, message=str(error.get("message")), data=error.get("data"))


def _validated(model: type[_Result], result: Json) -> _Result | None:
    try:
        return model.model_validate(result)
    except ValidationError:
        return None
