"""The MCP server that answers a tool list with the methods of a service."""

import base64
import json
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

from mcp import MCPError, types
from pydantic import BaseModel

from ....runtime.serving.calls import Call
from ....runtime.serving.checking import InvalidCallError
from ....runtime.serving.mcp_server import Context, ContractServer, ResourceRequest
from ....runtime.serving.tools import CheckedTool, make_result
from ...clients.runtime.tools import ToolCallError
from ...runtime.package import Package
from .mcp_bindings import McpBindings, MethodBinding
from .methods import BoundMethod, logger, spread_object

PromptResult: TypeAlias = str | Sequence[types.PromptMessage] | types.GetPromptResult
"""A text is one message from the user."""
ResourceResult: TypeAlias = str | bytes | types.ReadResourceResult
"""A text or bytes get the media type that the contract gives the resource."""

_FAILED = "{} failed. The server's log has the details."
_CURRENT_CALL: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    """Return the call that the calling method answers: its progress, cancellation and context."""
    call = _CURRENT_CALL.get(None)
    if call is None:
        raise LookupError("no call is being answered here")
    return call


def make_server(
    listing_text: str,
    bindings: McpBindings,
    package: Package,
    service: object,
    name: str | None,
    options: Mapping[str, Any],
) -> ContractServer:
    listing: dict[str, Any] = json.loads(listing_text)
    identity: dict[str, Any] = listing.get("serverInfo") or {}
    answers = _Answers(listing, bindings, package, service)
    return ContractServer(
        name or identity.get("name") or type(service).__name__,
        listing,
        answers.call_tool,
        answers.get_prompt,
        answers.read_resource,
        **{"version": identity.get("version", ""), **options},
    )


class _Answers:
    """Calls a service's methods. What one raises by accident is logged, and never sent."""

    def __init__(
        self,
        listing: Mapping[str, Any],
        bindings: McpBindings,
        package: Package,
        service: object,
    ) -> None:
        self._bindings = bindings
        self._methods: dict[str, BoundMethod] = {}
        for section in ("tools", "prompts", "resources", "resourceTemplates"):
            for binding in bindings[section].values():
                self._methods[binding["method"]] = BoundMethod(
                    service,
                    binding["method"],
                    list(binding["keywords"].values()),
                    takes_others=binding.get("takes_others", False),
                )
        self._tools: dict[str, CheckedTool] = {}
        listed: list[dict[str, Any]] = listing.get("tools") or []
        for tool in listed:
            name = tool["name"]
            write_output = None
            if tool.get("outputSchema") is not None:
                write_output = package.side(name, "output").dump
            check_input = package.side(name, "input").validate_python
            self._tools[name] = CheckedTool(name, check_input, write_output)

    async def call_tool(
        self, context: Context, name: str, arguments: dict[str, Any]
    ) -> types.CallToolResult:
        tool = self._tools[name]
        binding = self._bindings["tools"][name]
        try:
            keywords = _spread_input(tool.read_arguments(arguments), binding)
        except InvalidCallError as error:
            return make_result(f"The arguments do not fit {name}: {error}", is_error=True)
        try:
            return await self._run_tool(context, tool, binding, keywords)
        except MCPError:
            raise
        except (Exception, SystemExit):  # A wrapped command line may well exit.
            logger.exception("The tool %s failed", name)
            return make_result(_FAILED.format(name), is_error=True)

    async def get_prompt(
        self, context: Context, name: str, arguments: dict[str, str]
    ) -> types.GetPromptResult:
        binding = self._bindings["prompts"][name]
        try:
            return _write_prompt(await self._run(context, binding, _rename(arguments, binding)))
        except MCPError:
            raise
        except Exception:
            logger.exception("The prompt %s failed", name)
            raise MCPError(code=types.INTERNAL_ERROR, message=_FAILED.format(name)) from None

    async def read_resource(
        self, context: Context, request: ResourceRequest
    ) -> types.ReadResourceResult:
        if request.variables is None:
            binding = self._bindings["resources"][request.listed_as]
        else:
            binding = self._bindings["resourceTemplates"][request.listed_as]
        try:
            result = await self._run(context, binding, _rename(request.variables or {}, binding))
            return _write_resource(result, request)
        except MCPError:
            raise
        except Exception:
            logger.exception("The resource %s failed", request.listed_as)
            message = _FAILED.format(request.listed_as)
            raise MCPError(code=types.INTERNAL_ERROR, message=message) from None

    async def _run_tool(
        self, context: Context, tool: CheckedTool, binding: MethodBinding, keywords: dict[str, Any]
    ) -> types.CallToolResult:
        try:
            result = await self._run(context, binding, keywords)
        except ToolCallError as error:
            return _write_failure(tool, error)
        if not isinstance(result, types.CallToolResult):
            return tool.write_result(result)
        # A whole result is the way to add images and the like. Its output is checked all the same.
        is_bare_failure = result.is_error and result.structured_content is None
        if tool.write_output is not None and not is_bare_failure:
            output = tool.write_result(result.structured_content).structured_content
            return result.model_copy(update={"structured_content": output})
        return result

    async def _run(self, context: Context, binding: MethodBinding, keywords: dict[str, Any]) -> Any:
        call = Call(context, context.session.report_progress)
        token = _CURRENT_CALL.set(call)
        try:
            return await call.run(self._methods[binding["method"]].prepare(keywords))
        finally:
            _CURRENT_CALL.reset(token)


def _spread_input(value: BaseModel | dict[str, Any], binding: MethodBinding) -> dict[str, Any]:
    if binding.get("takes_whole"):
        return {"arguments": value}
    takes_others = binding.get("takes_others", False)
    return spread_object("input", value, binding["keywords"], takes_others=takes_others)


def _rename(values: Mapping[str, Any], binding: MethodBinding) -> dict[str, Any]:
    keywords = binding["keywords"]
    return {keywords[name]: value for name, value in values.items() if name in keywords}


def _write_failure(tool: CheckedTool, error: ToolCallError) -> types.CallToolResult:
    # An error with a result is another server's answer to a client that the method used.
    if hasattr(error, "result"):
        raise error
    output: object = getattr(error, "output", None)
    if output is None:
        return make_result(str(error), is_error=True)
    structured = tool.write_result(output).structured_content
    return make_result(str(error), structured, is_error=True)


def _write_prompt(result: PromptResult) -> types.GetPromptResult:
    if isinstance(result, types.GetPromptResult):
        return result
    if isinstance(result, str):
        content = types.TextContent(type="text", text=result)
        result = [types.PromptMessage(role="user", content=content)]
    return types.GetPromptResult(messages=list(result))


def _write_resource(result: ResourceResult, request: ResourceRequest) -> types.ReadResourceResult:
    if isinstance(result, types.ReadResourceResult):
        return result
    contents: dict[str, Any] = {"uri": request.uri, "mimeType": request.media_type}
    if isinstance(result, bytes):
        contents["blob"] = base64.b64encode(result).decode()
    else:
        contents["text"] = result
    return types.ReadResourceResult.model_validate({"contents": [contents]})
