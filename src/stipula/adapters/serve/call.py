"""Defines `Call`, the second argument of a tool's handler."""

from stipula.adapters.serve.failures import ToolError
from stipula.runtime.serving import calls


class Call(calls.Call):
    """One call that is being answered. Any thread may use it, and `Call()` makes one for a test."""

    def sleep(self, seconds: float) -> None:
        """Wait, in a synchronous handler. Raises `ToolError` as soon as the call is cancelled."""
        if self.wait(seconds):
            raise ToolError("PROCESS_CANCELLED", "The call was cancelled.")
