"""Serves toolsets over MCP. The SDK is slow to import, so it is loaded when first needed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from stipula.adapters.serve.call import Call
from stipula.adapters.serve.toolset import Tool, Toolset
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.errors import StipulaError
from stipula.runtime.serving.calls import OnProgress
from stipula.stack import cached_property

if TYPE_CHECKING:
    from mcp.types import CallToolResult

    from stipula.runtime.serving.mcp_server import Context, ContractServer


class ToolServer:
    """Advertises the toolsets' contracts as written, and answers calls side by side."""

    def __init__(self, name: str, *toolsets: Toolset, version: str = "") -> None:
        self._name = name
        self._version = version
        self._tools: dict[str, Tool] = {}
        for toolset in toolsets:
            for tool in toolset._tools:
                if self._tools.setdefault(tool.name, tool) is not tool:
                    raise StipulaError(f"two toolsets have a tool named {tool.name}")

    async def call(
        self, tool: str, arguments: Mapping[str, JsonValue], on_progress: OnProgress | None = None
    ) -> "CallToolResult":
        """Call one tool, with no transport. A failure is a result whose `is_error` is set."""
        if tool not in self._tools:
            raise StipulaError(f"there is no tool {tool!r}; the tools are {', '.join(self._tools)}")
        return await self._tools[tool].answer(dict(arguments), Call(on_progress=on_progress))

    def run_stdio(self) -> None:
        """Serve on standard input and output, until the input ends."""
        self.mcp.run_stdio()

    def run_http(self, address: str, token: str | None = None) -> None:
        """Serve Streamable HTTP at `[HOST:]PORT`. On loopback, a token is made if none is given."""
        from stipula.adapters.serve.http import serve_http
        from stipula.runtime.serving.mcp_server import ending_on_interrupt

        with ending_on_interrupt():
            serve_http(self.mcp, address, token)

    @cached_property
    def mcp(self) -> "ContractServer":
        """The SDK's own server, for another transport or a client in this process."""
        from stipula.runtime.serving.mcp_server import ContractServer

        listing = {"tools": [tool.definition for tool in self._tools.values()]}
        return ContractServer(self._name, listing, self._answer, version=self._version)

    async def _answer(
        self, context: "Context", tool: str, arguments: JsonObject
    ) -> "CallToolResult":
        call = Call(context, context.session.report_progress)
        return await self._tools[tool].answer(arguments, call)
