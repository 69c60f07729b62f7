"""Binds a tool contract to its handlers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Protocol

from pydantic import TypeAdapter
from pydantic_core import from_json

from stipula.adapters.serve.call import Call
from stipula.adapters.serve.failures import ToolError, as_tool_error
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.runtime.serving.checking import InvalidCallError
from stipula.runtime.serving.tools import CheckedTool, InvalidResultError, make_result

if TYPE_CHECKING:
    from mcp.types import CallToolResult

Handler = Callable[[Any, Call], object]


class Models(Protocol):
    """A package that was generated from a tool list."""

    def tool_list(self) -> list[JsonObject]: ...

    def adapter(self, subject: str, side: Literal["input", "output"]) -> TypeAdapter[Any]: ...


class Toolset:
    """The tools of a generated package, each with its handler.

    A handler, synchronous or not, takes the validated arguments and a `Call`. It returns a model
    or plain JSON data, or raises `ToolError`.
    """

    def __init__(self, models: Models, handlers: Mapping[str, Handler]) -> None:
        definitions = {definition["name"]: definition for definition in models.tool_list()}
        missing = [name for name in definitions if not callable(handlers.get(name))]
        if missing:
            raise StipulaError(f"these tools have no handler: {', '.join(missing)}")
        unknown = [name for name in handlers if name not in definitions]
        if unknown:
            raise StipulaError(f"these handlers have no tool in the contract: {', '.join(unknown)}")
        self._tools = [Tool(definitions[name], models, handlers[name]) for name in definitions]


class Tool:
    """One tool and its handler. Every failure becomes a reply with a code."""

    def __init__(self, definition: JsonObject, models: Models, handler: Handler) -> None:
        self.name: str = definition["name"]
        self.definition = definition
        self._handler = handler
        # A client would otherwise refuse the whole list of tools, and not say which is at fault.
        schema = definition.get("inputSchema")
        if not isinstance(schema, dict) or schema.get("type") != "object":
            raise StipulaError(f'MCP requires "type": "object" in the inputSchema of {self.name}')
        self._models = models
        write_output = self._write_output if "outputSchema" in definition else None
        self._checked = CheckedTool(self.name, self._check_input, write_output)

    async def answer(self, arguments: JsonObject, call: Call) -> "CallToolResult":
        try:
            result = await self._run_handler(self._read_arguments(arguments), call)
            return self._checked.write_result(result)
        except InvalidResultError as error:
            return self._write_failure(ToolError("INTERNAL_ERROR", str(error)))
        except ToolError as error:
            return self._write_failure(error)

    def _check_input(self, arguments: object) -> object:
        return self._models.adapter(self.name, "input").validate_python(arguments)

    def _write_output(self, result: object) -> tuple[bytes, object]:
        adapter = self._models.adapter(self.name, "output")
        text = adapter.dump_json(adapter.validate_python(result))
        return text, from_json(text)

    def _read_arguments(self, arguments: JsonObject) -> object:
        try:
            return self._checked.read_arguments(arguments)
        except InvalidCallError as error:
            message = f"The arguments do not fit {self.name}: {error}"
            advice = ["Correct the arguments to match the tool's input schema."]
            raise ToolError("INVALID_ARGUMENTS", message, remediation=advice) from error

    async def _run_handler(self, arguments: object, call: Call) -> object:
        try:
            return await call.run(partial(self._handler, arguments, call))
        except (Exception, SystemExit) as error:  # A wrapped command line may well exit.
            raise as_tool_error(error) from None

    def _write_failure(self, error: ToolError) -> "CallToolResult":
        """Give the failure as structured content if the output schema has room for it."""
        if self._checked.write_output is not None:
            with suppress(InvalidResultError):
                return self._checked.write_result(error.payload(), is_error=True)
        return make_result(str(error), is_error=True)
