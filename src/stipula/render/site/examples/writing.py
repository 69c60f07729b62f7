"""Gives each page its example calls and replies."""

from collections.abc import Sequence
from typing import NamedTuple

from stipula.codegen.generation import require_generable
from stipula.contract.http import Content, Operation
from stipula.contract.kinds import TOOL
from stipula.contract.model import Contract, Subject
from stipula.errors import StipulaError
from stipula.render.site.examples.calls import CallPlanner
from stipula.render.site.examples.curl import write_operation_curl, write_tool_curl
from stipula.render.site.examples.python import (
    name_package,
    write_operation_program,
    write_tool_program,
)
from stipula.render.site.examples.values import (
    Example,
    ExampleValues,
    indent_json,
    list_written_examples,
)
from stipula.schema.values import NoValueError
from stipula.stack import cached_property


class CallExample(NamedTuple):
    curl: str
    python: str
    """This is empty if no client can be generated for the contract."""
    arguments: str = ""
    """A tool's arguments as JSON."""
    lacks_credentials: bool = False
    """Whether the call needs a dialogue that the example leaves out, such as mutual TLS."""


class ExampleWriter:
    def __init__(self, contract: Contract, name: str) -> None:
        self._contract = contract
        self.values = ExampleValues()
        self.package = name_package(name)

    @cached_property
    def _planner(self) -> CallPlanner:
        return CallPlanner(self._contract, self.values)

    @cached_property
    def _has_client(self) -> bool:
        try:
            require_generable(self._contract)
        except StipulaError:
            return False
        return True

    def write_call(self, subject: Subject) -> CallExample | None:
        """Give None for a subject that nobody calls, or for which no valid call is found."""
        try:
            if isinstance(subject, Operation):
                return self._write_operation_call(subject)
            if subject.kind is TOOL and "input" in subject.schemas:
                return self._write_tool_call(subject)
        except NoValueError:
            return None
        return None

    def list_examples(self, contents: Sequence[Content], *, may_make_up: bool) -> list[Example]:
        """List the examples of media types that share a schema."""
        examples = []
        for content in contents:
            examples += list_written_examples(content)
        if examples or not may_make_up:
            return examples
        for content in contents:
            if content.syntax == "json":
                return self.values.make_up(content.side, content.media_type)
        return []

    def _write_operation_call(self, operation: Operation) -> CallExample | None:
        call = self._planner.plan(operation)
        if call is None:
            return None
        return CallExample(
            write_operation_curl(call),
            write_operation_program(call, self.package),
            lacks_credentials=all(operation.security) and not call.credentials,
        )

    def _write_tool_call(self, tool: Subject) -> CallExample | None:
        arguments = self.values.build_arguments(tool.sides["input"])
        python = ""
        if self._has_client:
            method = self._planner.tool_methods[tool.name]
            python = write_tool_program(method, arguments, self.package)
        return CallExample(write_tool_curl(tool, arguments), python, indent_json(arguments))
