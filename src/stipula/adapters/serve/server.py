"""Toolsets as an MCP server. The SDK is slow to import, so it is loaded when first needed."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import anyio

from stipula.adapters.serve.call import OnProgress
from stipula.adapters.serve.toolset import Tool, Toolset
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.stack import cached_property

if TYPE_CHECKING:
    from mcp.server import Server, ServerRequestContext
    from mcp.server.context import CallNext, HandlerResult
    from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult


class ToolServer:
    """Advertises the toolsets' contracts as written, and answers calls side by side."""

    def __init__(self, name: str, *toolsets: Toolset, version: str = "") -> None:
        self._name = name
        self._version = version
        self._tools: dict[str, Tool] = {}
        for tool in (tool for toolset in toolsets for tool in toolset._tools):
            if self._tools.setdefault(tool.name, tool) is not tool:
                raise StipulaError(f"two toolsets have a tool named {tool.name}")

    async def call(
        self, tool: str, arguments: Mapping[str, Json], on_progress: OnProgress | None = None
    ) -> "CallToolResult":
        """Call one tool, with no transport. A failure is a result whose `is_error` is set."""
        from mcp_types import CallToolResult, TextContent

        if tool not in self._tools:
            raise StipulaError(f"there is no tool {tool!r}; the tools are {', '.join(self._tools)}")
        reply = await self._tools[tool].call(dict(arguments), on_progress)
        # Half a character, as in a file name that is not UTF-8, would end the SDK's transport.
        text = reply.text.encode(errors="backslashreplace").decode()
        return CallToolResult(
            content=[TextContent(type="text", text=text)],
            structured_content=reply.structured,
            is_error=reply.failed,
        )

    def run_stdio(self) -> None:
        """Serve on standard input and output, until the input ends."""
        with _ending_on_interrupt():
            anyio.run(self._serve_stdio)

    def run_http(self, address: str, token: str | None = None) -> None:
        """Serve Streamable HTTP at `[HOST:]PORT`. On loopback, a token is made if none is given."""
        from stipula.adapters.serve.http import serve_http

        with _ending_on_interrupt():
            serve_http(self.mcp, address, token)

    @cached_property
    def mcp(self) -> "Server[Any]":
        """The SDK's own server, for another transport or a client in this process."""
        from mcp.server import Server

        server = Server(
            self._name, version=self._version, on_list_tools=self._list, on_call_tool=self._answer
        )
        server.middleware.append(self._list_as_written)
        return server

    def _definitions(self, context: "ServerRequestContext[Any]") -> list[dict[str, Json]]:
        objects_only = _takes_only_objects(context)
        return [tool.listed(objects_only=objects_only) for tool in self._tools.values()]

    async def _list(
        self, context: "ServerRequestContext[Any]", params: object
    ) -> "ListToolsResult":
        from mcp_types import ListToolsResult

        return ListToolsResult.model_validate({"tools": self._definitions(context)})

    async def _list_as_written(
        self, ctx: "ServerRequestContext[Any]", call_next: "CallNext"
    ) -> "HandlerResult":
        """Puts back the keys that the SDK does not know, and so has dropped."""
        result = await call_next(ctx)
        if ctx.method == "tools/list" and isinstance(result, dict):
            return result | {"tools": self._definitions(ctx)}
        return result

    async def _answer(
        self, context: "ServerRequestContext[Any]", params: "CallToolRequestParams"
    ) -> "CallToolResult":
        from mcp import MCPError
        from mcp_types import INVALID_PARAMS

        try:
            arguments = params.arguments or {}
            result = await self.call(params.name, arguments, context.session.report_progress)
        except StipulaError as error:
            raise MCPError(code=INVALID_PARAMS, message=str(error)) from error
        if _takes_only_objects(context) and not isinstance(result.structured_content, dict):
            result.structured_content = None
        return result

    async def _serve_stdio(self) -> None:
        from mcp.server.stdio import stdio_server

        async with stdio_server() as (incoming, outgoing):
            await self.mcp.run(incoming, outgoing, self.mcp.create_initialization_options())


def _takes_only_objects(context: "ServerRequestContext[Any]") -> bool:
    """Whether the client's revision forbids other structured results. Revisions are dates."""
    return context.protocol_version < "2026-07-28"


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """Ctrl-C ends the process as SIGTERM does. Unwinding would hang on a thread that reads."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
