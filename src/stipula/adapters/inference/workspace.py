"""Runs the programs of one benchmark, within its deadline."""

import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from stipula.adapters.inference import programs
from stipula.adapters.serve import Call, ToolError
from stipula.processes.command import Command, Finished
from stipula.processes.supervisor import Child, supervise

MAX_OUTPUT_BYTES = 16 * 2**20
REPORT_SECONDS = 1.0


@dataclass(frozen=True)
class Workspace:
    """What the steps of one run share: a folder, a deadline and a caller to report progress to."""

    root: Path
    folder: Path
    timeout_seconds: float
    call: Call
    started: float = field(default_factory=time.monotonic)

    @property
    def remaining(self) -> float:
        """The seconds that are left until the deadline."""
        return max(self.started + self.timeout_seconds - time.monotonic(), 0)

    def report(self, step: str) -> None:
        done = self.timeout_seconds - self.remaining
        self.call.progress(done, self.timeout_seconds, f"Run {self.folder.name}: {step}")

    @asynccontextmanager
    async def start(
        self, name: str, argv: Sequence[str], env: Mapping[str, str], *, may_overflow: bool = False
    ) -> AsyncIterator[Child]:
        """Run a program for the length of a block, and keep its output as `name`.log."""
        command = Command(
            argv,
            env=programs.make_environment() | dict(env),
            cwd=self.root,
            max_output_bytes=MAX_OUTPUT_BYTES,
            stop_on_overflow=not may_overflow,
        )
        async with supervise(command) as child:
            try:
                yield child
            finally:
                # The log is most wanted when a run was cancelled or has failed.
                with anyio.CancelScope(shield=True):
                    finished = await child.stop()
                    log = anyio.Path(self.folder / f"{name}.log")
                    await log.write_text(finished.stdout + finished.stderr, encoding="utf-8")

    async def run(self, name: str, argv: Sequence[str], env: Mapping[str, str]) -> Finished:
        """Run a program to its end. Raise a `ToolError` if it had to be stopped."""
        async with self.start(name, argv, env) as child:
            while child.running and self.remaining:
                self.report(f"the {name} is running")
                with anyio.move_on_after(min(REPORT_SECONDS, self.remaining)):
                    await child.wait()
            finished = await child.wait(timeout_seconds=0)
        if finished.ending == "timed_out":
            raise self.explain_timeout(f"the {name} was still running", name, finished)
        if finished.ending == "overflowed":
            message = f"The {name} wrote over {MAX_OUTPUT_BYTES} bytes of output, and was stopped."
            raise self.explain_failure("QUERY_BUDGET_EXCEEDED", message, name, finished)
        return finished

    def explain_timeout(self, when: str, name: str, finished: Finished) -> ToolError:
        message = f"The timeout of {self.timeout_seconds:g} s passed while {when}."
        error = self.explain_failure("PROCESS_TIMEOUT", message, name, finished)
        error.remediation.append("If it only needs longer, plan with a larger timeout_seconds.")
        return error

    def explain_failure(self, code: str, message: str, name: str, finished: Finished) -> ToolError:
        log = str(self.folder / f"{name}.log")
        details = {"returncode": finished.returncode, "output_tail": finished.tail(), "log": log}
        return ToolError(code, message, details=details, remediation=[f"Read {log}."])
