"""A tool contract, bound to its handlers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from stipula.adapters.serve.call import Handler, OnProgress, invoke
from stipula.adapters.serve.failures import ToolError
from stipula.documents.pointers import Json, to_pointer
from stipula.errors import StipulaError

MAX_PROBLEMS_NAMED = 10


class Models(Protocol):
    """A generated package."""

    def tool_list(self) -> list[dict[str, Any]]: ...

    def adapter(self, subject: str, side: Literal["input", "output"]) -> TypeAdapter[Any]: ...


class Toolset:
    """The tools of a generated package, each with its handler.

    A handler, synchronous or not, takes the validated arguments and a `Call`. It returns a model
    or plain JSON data, or raises `ToolError`.
    """

    def __init__(self, models: Models, handlers: Mapping[str, Handler]) -> None:
        definitions = {definition["name"]: definition for definition in models.tool_list()}
        if missing := [name for name in definitions if not callable(handlers.get(name))]:
            raise StipulaError(f"these tools have no handler: {', '.join(missing)}")
        if unknown := [name for name in handlers if name not in definitions]:
            raise StipulaError(f"these handlers have no tool in the contract: {', '.join(unknown)}")
        self._tools = [
            Tool(name, definitions[name], models, handlers[name]) for name in definitions
        ]


@dataclass(frozen=True)
class Reply:
    text: str
    structured: Json = None
    failed: bool = False


@dataclass(frozen=True)
class Tool:
    """Lets nothing in or out that its contract forbids."""

    name: str
    definition: Mapping[str, Json]
    models: Models
    handler: Handler

    def __post_init__(self) -> None:
        # The SDK would otherwise fail the whole list of tools, and not say which is at fault.
        if not _is_object(self.definition.get("inputSchema")):
            raise StipulaError(f'MCP requires "type": "object" in the inputSchema of {self.name}')

    def listed(self, *, objects_only: bool) -> dict[str, Json]:
        """Its definition, less an output schema for which the client would refuse all tools."""
        definition = dict(self.definition)
        if objects_only and not _is_object(definition.get("outputSchema")):
            definition.pop("outputSchema", None)
        return definition

    async def call(self, arguments: Json, on_progress: OnProgress | None) -> Reply:
        try:
            return self._success(await invoke(self.handler, self._admit(arguments), on_progress))
        except ToolError as error:
            return self._failure(error)

    def _admit(self, arguments: Json) -> object:
        try:
            return self.models.adapter(self.name, "input").validate_python(arguments)
        except ValidationError as error:
            message = f"The arguments do not fit {self.name}: {_problems(error)}"
            advice = ["Correct the arguments to match the tool's input schema."]
            raise ToolError("INVALID_ARGUMENTS", message, remediation=advice) from error

    def _success(self, result: object) -> Reply:
        try:
            if "outputSchema" in self.definition:
                return self._structured(result, failed=False)
            return Reply(result if isinstance(result, str) else to_json(result).decode())
        except PydanticSerializationError as error:
            message = f"The result of {self.name} is not JSON: {error}"
            raise ToolError("INTERNAL_ERROR", message) from error
        except ValidationError as error:
            message = f"The result of {self.name} breaks its output schema: {_problems(error)}"
            raise ToolError("INTERNAL_ERROR", message) from error

    def _failure(self, error: ToolError) -> Reply:
        if "outputSchema" in self.definition:
            with suppress(ValidationError, PydanticSerializationError):
                return self._structured(error.payload(), failed=True)
        return Reply(str(error), failed=True)

    def _structured(self, value: object, *, failed: bool) -> Reply:
        adapter = self.models.adapter(self.name, "output")
        data = adapter.dump_python(adapter.validate_python(value), mode="json")
        return Reply(to_json(data).decode(), data, failed)


def _is_object(schema: Json) -> bool:
    return isinstance(schema, dict) and schema.get("type") == "object"


def _problems(error: ValidationError) -> str:
    return "; ".join(
        f"{to_pointer(problem['loc'])}: {problem['msg']}" if problem["loc"] else problem["msg"]
        for problem in error.errors()[:MAX_PROBLEMS_NAMED]
    )
