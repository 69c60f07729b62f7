"""Calls a server's tools through the official MCP client."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from types import TracebackType
from typing import Any, ClassVar, Generic, Self, TypeVar

import mcp
from mcp.types import CallToolResult, TextContent
from pydantic import ValidationError

from .sides import SideTypes

_Output = TypeVar("_Output")


class ToolCallError(Exception):
    """A call gave no usable result. `result` is all that the server sent."""

    def __init__(self, message: str, result: CallToolResult) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


class ToolFailedError(ToolCallError, Generic[_Output]):
    """The tool reported a failure. `output` is its structured content, if that fits the tool."""

    output: _Output | None = None


class UnexpectedResultError(ToolCallError):
    """The result breaks the contract in a way that no newer version could explain."""


class ToolCaller:
    """`server` and `options` are those of `mcp.Client`. An open one is used as it is."""

    _sides: ClassVar[SideTypes]

    def __init__(self, server: Any, **options: Any) -> None:
        self._owns_connection = not isinstance(server, mcp.Client)
        if self._owns_connection:
            # The SDK would refuse a result that has grown since it listed the tool.
            settings: dict[str, Any] = {"validate_tool_results": False, **options}
            server = mcp.Client(server, **settings)
        elif options:
            raise TypeError("give the options to the mcp.Client itself")
        self.mcp: mcp.Client = server
        self._options: Mapping[str, Any] = {}

    async def __aenter__(self) -> Self:
        if self._owns_connection:
            await self.mcp.__aenter__()
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, Exception):  # The SDK's task groups would wrap it in a group.
            kind = error = traceback = None
        if self._owns_connection:
            await self.mcp.__aexit__(kind, error, traceback)

    def with_options(self, **options: Any) -> Self:
        """A view whose calls get these options of `call_tool`, such as `progress_callback`."""
        view = copy.copy(self)
        view._options, view._owns_connection = {**self._options, **options}, False
        return view

    async def _call(self, tool: str, arguments: Any, *, has_output: bool) -> Any:
        sides = self._sides
        checked = sides.side(tool, "input").write(arguments)
        result = await self.mcp.call_tool(tool, checked, **self._options)
        text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))

        def output() -> Any:
            # Before revision 2026-07-28, a result that is no object can come as JSON text only.
            if result.structured_content is None:
                return sides.side(tool, "output").read_json(text)
            return sides.side(tool, "output").read(result.structured_content)

        if result.is_error:
            failure = ToolFailedError[Any](f"{tool} failed: {text}", result)
            with suppress(ValidationError):
                failure.output = output() if has_output else None
            raise failure
        try:
            return output() if has_output else result
        except ValidationError as error:
            message = f"the result of {tool} breaks its output schema: {error}"
            raise UnexpectedResultError(message, result) from error
