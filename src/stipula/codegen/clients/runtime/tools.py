"""Calls a server's tools through the official MCP client."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from types import TracebackType
from typing import Any, ClassVar, Generic, Self, TypeVar

import mcp
from mcp.types import CallToolResult, TextContent
from pydantic import ValidationError

from .sides import SideTypes, log_misfits

_Output = TypeVar("_Output")


class ToolCallError(Exception):
    """A call gave no usable result. `result` is all that the server sent."""

    result: CallToolResult

    def __init__(self, message: str, result: CallToolResult | None = None) -> None:
        super().__init__(message, result)
        if result is not None:  # An error that a service raises has none.
            self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


class ToolFailedError(ToolCallError, Generic[_Output]):
    """The tool reported a failure. `output` is its structured content, if that fits the tool."""

    def __init__(
        self, message: str, result: CallToolResult | None = None, *, output: _Output | None = None
    ) -> None:
        super().__init__(message, result)
        self.output = output


class UnexpectedResultError(ToolCallError):
    """The result breaks the contract in a way that no newer version could explain."""


class ToolCaller:
    """The base of a generated client of tools.

    `server` and `options` are those of `mcp.Client`. One that is open already is used as it is. A
    `lenient` client keeps and logs the parts of a result that break its schema, instead of raising.
    """

    _sides: ClassVar[SideTypes]

    def __init__(self, server: Any, *, lenient: bool = False, **options: Any) -> None:
        self._is_lenient = lenient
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
        if not self._owns_connection:
            return
        if isinstance(error, Exception):
            # The SDK's task groups would wrap the caller's own error in a group.
            await self.mcp.__aexit__(None, None, None)
        else:
            await self.mcp.__aexit__(kind, error, traceback)

    def with_options(self, **options: Any) -> Self:
        """Give a client whose calls get these options of `call_tool`, such as a timeout."""
        view = copy.copy(self)
        view._options = {**self._options, **options}
        view._owns_connection = False
        return view

    async def _call(self, tool: str, arguments: Any, *, has_output: bool) -> Any:
        checked = self._sides.side(tool, "input").write(arguments)
        result = await self.mcp.call_tool(tool, checked, **self._options)
        if result.is_error:
            failure = ToolFailedError[Any](f"{tool} failed: {_join_texts(result)}", result)
            if has_output:
                with suppress(ValidationError):
                    failure.output = self._read_output(tool, result)
            raise failure

        if not has_output:
            return result
        try:
            return self._read_output(tool, result)
        except ValidationError as error:
            message = f"the result of {tool} breaks its output schema: {error}"
            raise UnexpectedResultError(message, result) from error

    def _read_output(self, tool: str, result: CallToolResult) -> Any:
        output = self._sides.side(tool, "output")
        if self._is_lenient:
            if result.structured_content is None:
                typed, misfits = output.read_json_leniently(_join_texts(result).encode())
            else:
                typed, misfits = output.read_leniently(result.structured_content)
            log_misfits(tool, misfits)
            return typed

        if result.structured_content is None:
            # Before revision 2026-07-28, a result that is no object can come as JSON text only.
            return output.read_json(_join_texts(result))
        return output.read(result.structured_content)


def _join_texts(result: CallToolResult) -> str:
    return "\n".join([part.text for part in result.content if isinstance(part, TextContent)])
