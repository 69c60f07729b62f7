"""A tool list as an MCP server."""

import json
from typing import Any, TypeVar

from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    GetPromptRequestParams,
    GetPromptResult,
    ListPromptsResult,
    ListResourcesResult,
    ListResourceTemplatesResult,
    ListToolsResult,
    PaginatedRequestParams,
    ReadResourceRequestParams,
    ReadResourceResult,
)
from pydantic import BaseModel, ValidationError

from stipula.calls.mock.replay import Replay
from stipula.calls.mock.samples import without_masks
from stipula.calls.recorded.exchanges import Exchange
from stipula.calls.recorded.matching import Values
from stipula.connections.server import STATELESS_REVISION
from stipula.contract.kinds import LISTINGS, TOOL
from stipula.contract.model import Subject
from stipula.documents.pointers import Json

_Context = ServerRequestContext[Any]
_Result = TypeVar("_Result", bound=BaseModel)
_EMPTY_LISTS: dict[str, BaseModel] = {
    "tools": ListToolsResult(tools=[]),
    "prompts": ListPromptsResult(prompts=[]),
    "resources": ListResourcesResult(resources=[]),
    "resourceTemplates": ListResourceTemplatesResult(resource_templates=[]),
}


def mcp_server(replay: Replay) -> Server[Any]:
    contract, answers = replay.contract, _McpAnswers(replay)
    declared = contract.metadata.get("capabilities")
    kinds = {subject.kind for subject in contract.subjects.values()}
    offered = {listing.capability for listing in LISTINGS.values() if listing.kind in kinds}
    offered |= set(declared) if isinstance(declared, dict) else set()
    instructions = contract.metadata.get("instructions")
    server: Server[Any] = Server(
        "stipula-mock", instructions=instructions if isinstance(instructions, str) else None
    )
    for section, listing in LISTINGS.items():
        if listing.capability in offered:
            server.add_request_handler(listing.method, PaginatedRequestParams, _listing(section))
    server.add_request_handler("tools/call", CallToolRequestParams, answers.call_tool)
    server.add_request_handler("prompts/get", GetPromptRequestParams, answers.get_prompt)
    server.add_request_handler("resources/read", ReadResourceRequestParams, answers.read_resource)
    server.middleware.append(answers.list_as_written)
    return server


def _listing(section: str) -> Any:
    async def empty(context: _Context, params: object) -> BaseModel:
        return _EMPTY_LISTS[section]

    return empty


class _McpAnswers:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._subjects = replay.contract.subjects

    async def list_as_written(self, ctx: _Context, call_next: CallNext) -> HandlerResult:
        """The SDK's models would drop unknown keys, and refuse a defective entry."""
        result = await call_next(ctx)
        for section, listing in LISTINGS.items():
            if ctx.method == listing.method and isinstance(result, dict):
                subjects = (one for one in self._subjects.values() if one.kind is listing.kind)
                return result | {section: [_entry(subject, ctx) for subject in subjects]}
        return result

    async def call_tool(self, context: _Context, params: CallToolRequestParams) -> CallToolResult:
        tool, values = self._subjects.get(params.name), {"input": params.arguments or {}}
        if tool is None or tool.kind is not TOOL:
            raise MCPError(code=INVALID_PARAMS, message=f"Unknown tool: {params.name}")
        if faults := self._replay.faults(tool, values):
            text = f"The arguments do not fit {tool.name}: {'; '.join(faults)}"
            return CallToolResult.model_validate({"content": _text(text), "isError": True})
        for exchange in self._replay.recorded(tool, values):
            _raise_error_of(exchange)
            if result := _validated(CallToolResult, self._recorded_result(tool, exchange, context)):
                return result
        if not (side := tool.sides.get("output")):
            return CallToolResult.model_validate({"content": _text(f"The result of {tool.name}.")})
        for value in self._replay.sample(side):
            return CallToolResult.model_validate(_structured(value, context))
        message = f"No value was found that fits the output schema of {tool.name}. Record one."
        raise MCPError(code=INTERNAL_ERROR, message=message)

    async def get_prompt(
        self, context: _Context, params: GetPromptRequestParams
    ) -> GetPromptResult:
        prompt, values = self._subjects.get(f"prompt:{params.name}"), dict(params.arguments or {})
        if prompt is None:
            raise MCPError(code=INVALID_PARAMS, message=f"Unknown prompt: {params.name}")
        if faults := self._replay.faults(prompt, values):
            raise MCPError(code=INVALID_PARAMS, message="; ".join(faults))
        message = {"role": "user", "content": _text(f"The prompt {params.name}.")[0]}
        return self._answer(GetPromptResult, prompt, values, prompt.name, {"messages": [message]})

    async def read_resource(
        self, context: _Context, params: ReadResourceRequestParams
    ) -> ReadResourceResult:
        name = f"resource:{params.uri}"
        resource = self._subjects.get(name) or self._replay.matcher.template_for(name)
        if resource is None:
            raise MCPError(code=INVALID_PARAMS, message=f"Unknown resource: {params.uri}")
        media_type = str(resource.metadata.get("mimeType") or "text/plain")
        text = "{}" if media_type.endswith("json") else f"The resource {params.uri}."
        contents = [{"uri": params.uri, "mimeType": media_type, "text": text}]
        return self._answer(ReadResourceResult, resource, {}, name, {"contents": contents})

    def _answer(
        self, model: type[_Result], subject: Subject, values: Values, name: str, made: Json
    ) -> _Result:
        for exchange in self._replay.recorded(subject, values, name):
            _raise_error_of(exchange)
            if result := _validated(model, exchange["output"]):
                return result
        return model.model_validate(made)

    def _recorded_result(self, tool: Subject, exchange: Exchange, context: _Context) -> Json:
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
        return _structured(output, context) | given | {"isError": is_error}


def _takes_any_value(context: _Context) -> bool:
    """Earlier revisions allow only objects as structured results. Revisions are dates."""
    return context.protocol_version >= STATELESS_REVISION


def _entry(subject: Subject, context: _Context) -> Json:
    entry = dict(subject.entry)
    schema = entry.get("outputSchema")
    if not (
        _takes_any_value(context) or (isinstance(schema, dict) and schema.get("type") == "object")
    ):
        entry.pop("outputSchema", None)  # or the client would refuse the whole list
    return entry


def _structured(value: Json, context: _Context) -> dict[str, Json]:
    is_allowed = isinstance(value, dict) or _takes_any_value(context)
    text = _text(json.dumps(value, ensure_ascii=False))
    return {"content": text, **({"structuredContent": value} if is_allowed else {})}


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
