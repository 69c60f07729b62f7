"""Defines how a tool fails: with a code, a cause and the caller's next step."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from stipula.documents.json_types import JsonObject
from stipula.errors import InputError, MissingExtraError, StipulaError

MAX_INSTRUCTION_LENGTH = 500
# The first class that an exception belongs to gives its code.
_CODES = (
    (MissingExtraError, "CAPABILITY_UNAVAILABLE"),
    (InputError, "WORKSPACE_INVALID"),
    (StipulaError, "EXECUTION_REFUSED"),
    (OSError, "EXECUTION_REFUSED"),
)

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recovery:
    """What the caller should do after a failure. Make one with `call`, `manual` or `retry`."""

    _fields: Mapping[str, object]
    _repeatable: bool = False

    @classmethod
    def call(cls, tool: str, arguments: Mapping[str, object] | None = None) -> Self:
        """Advise the caller to call this tool next."""
        return cls({"kind": "tool", "tool_name": tool, "arguments": dict(arguments or {})})

    @classmethod
    def manual(cls, instruction: str) -> Self:
        """Advise a step that a person must take."""
        return cls({"kind": "manual", "instruction": instruction[:MAX_INSTRUCTION_LENGTH]})

    @classmethod
    def retry(cls, after_ms: int) -> Self:
        """Advise the caller to repeat the same call after a pause."""
        return cls({"kind": "wait_then_repeat", "retry_after_ms": after_ms}, _repeatable=True)

    def payload(self) -> JsonObject:
        return {
            "safe_to_repeat_same_call": self._repeatable,
            "retry_after_ms": None,
            **self._fields,
        }


class ToolError(StipulaError):
    """A failure that a handler reports to its caller."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        details: Mapping[str, object] | None = None,
        remediation: Sequence[str] = (),
        recovery: Recovery | None = None,
        run_id: str | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = dict(details or {})
        self.remediation = list(remediation)
        self.recovery = recovery
        self.run_id = run_id

    def __str__(self) -> str:
        return "\n".join([f"{self.code}: {self.message}", *self.remediation])

    @property
    def retryable(self) -> bool:
        return self.recovery is not None and self.recovery._repeatable

    def payload(self) -> JsonObject:
        """Return the reply for a tool whose output schema has room for failures."""
        instruction = " ".join(self.remediation) or "Remove the cause that the message names."
        recovery = self.recovery or Recovery.manual(instruction)
        error = {
            "code": self.code,
            "message": self.message,
            "retryable": self.retryable,
            "details": self.details,
            "remediation": self.remediation,
            "run_id": self.run_id,
            "recovery": recovery.payload(),
        }
        return {"ok": False, "result": None, "error": error}


def as_tool_error(error: BaseException) -> ToolError:
    """Return what the caller is told. A bug's own words may hold secrets, so they are logged."""
    if isinstance(error, ToolError):
        return error
    for kind, code in _CODES:
        if isinstance(error, kind):
            return ToolError(code, str(error))
    _logger.error("A tool failed unexpectedly", exc_info=error)
    message = f"The tool failed with {type(error).__name__}. The server's log has the details."
    return ToolError("INTERNAL_ERROR", message)
