"""Holds a tool's arguments and results to the types of a generated package."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic_core import PydanticSerializationError, to_json

from .checking import Check, InvalidCallError, check_call

if TYPE_CHECKING:
    from mcp.types import CallToolResult


class InvalidResultError(ValueError):
    """What a handler returned cannot be sent."""


@dataclass(frozen=True)
class CheckedTool:
    """Lets nothing into a tool, or out of it, that its contract forbids."""

    name: str
    check_input: Check
    write_output: Callable[[Any], tuple[bytes, Any]] | None
    """It checks a result, and gives it as JSON text and as data. It needs an output schema."""

    def read_arguments(self, arguments: object) -> Any:
        """Return the arguments as the tool's input type, or raise `InvalidCallError`."""
        return check_call({"input": arguments}, {"input": self.check_input})["input"]

    def write_result(self, value: object, *, is_error: bool = False) -> "CallToolResult":
        """Return the reply that carries `value`, or raise `InvalidResultError`."""
        try:
            if self.write_output is not None:
                text, data = check_call({"output": value}, {"output": self.write_output})["output"]
                return make_result(text.decode(), data, is_error=is_error)
            if isinstance(value, str):
                return make_result(value, is_error=is_error)
            return make_result(to_json(value).decode(), is_error=is_error)
        except PydanticSerializationError as error:
            raise InvalidResultError(f"The result of {self.name} is not JSON: {error}") from error
        except InvalidCallError as error:
            message = f"The result of {self.name} breaks its output schema: {error}"
            raise InvalidResultError(message) from error


def make_result(text: str, structured: Any = None, *, is_error: bool = False) -> "CallToolResult":
    from mcp.types import CallToolResult, TextContent  # The SDK is slow to import.

    # Half a character, as in a file name that is not UTF-8, would end the SDK's transport.
    if not text.isascii():
        text = text.encode(errors="backslashreplace").decode()
    content = TextContent(type="text", text=text)
    return CallToolResult(content=[content], structured_content=structured, is_error=is_error)
