"""Holds a tool's arguments and results to the types of a generated package."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError, from_json, to_json

from .checking import InvalidCallError, check_call

if TYPE_CHECKING:
    from mcp.types import CallToolResult


FindAdapter = Callable[[str, Literal["input", "output"]], TypeAdapter[Any]]
"""The function `adapter` of a generated package, which gives the type of a tool's side."""


class InvalidResultError(ValueError):
    """What a handler returned cannot be sent."""


@dataclass(frozen=True)
class CheckedTool:
    """Lets nothing into a tool, or out of it, that its contract forbids."""

    name: str
    has_output_schema: bool
    find_adapter: FindAdapter

    def read_arguments(self, arguments: object) -> Any:
        """Return the arguments as the tool's input type, or raise `InvalidCallError`."""
        check = self.find_adapter(self.name, "input").validate_python
        return check_call({"input": arguments}, {"input": check})["input"]

    def write_result(self, value: object, *, is_error: bool = False) -> "CallToolResult":
        """Return the reply that carries `value`, or raise `InvalidResultError`."""
        try:
            if self.has_output_schema:
                text = self._write_output(value).decode()
                return make_result(text, from_json(text), is_error=is_error)
            if isinstance(value, str):
                return make_result(value, is_error=is_error)
            return make_result(to_json(value).decode(), is_error=is_error)
        except PydanticSerializationError as error:
            raise InvalidResultError(f"The result of {self.name} is not JSON: {error}") from error
        except InvalidCallError as error:
            message = f"The result of {self.name} breaks its output schema: {error}"
            raise InvalidResultError(message) from error

    def _write_output(self, value: object) -> bytes:
        adapter = self.find_adapter(self.name, "output")

        def write(given: object) -> bytes:
            return adapter.dump_json(adapter.validate_python(given))

        text: bytes = check_call({"output": value}, {"output": write})["output"]
        return text


def make_result(text: str, structured: Any = None, *, is_error: bool = False) -> "CallToolResult":
    from mcp.types import CallToolResult, TextContent  # The SDK is slow to import.

    # Half a character, as in a file name that is not UTF-8, would end the SDK's transport.
    text = text.encode(errors="backslashreplace").decode()
    content = TextContent(type="text", text=text)
    return CallToolResult(content=[content], structured_content=structured, is_error=is_error)
