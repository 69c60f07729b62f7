"""Describes a program to run, and how it ended."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from stipula.errors import StipulaError

Ending = Literal["exited", "timed_out", "overflowed", "stopped"]


@dataclass(frozen=True)
class Command:
    """A program to run, and the bounds that it runs within."""

    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    """The whole environment. Its `PATH` finds a program that is given by name."""
    cwd: Path | None = None
    stop_signal: int = signal.SIGTERM
    grace_seconds: float = 5.0
    """The time between `stop_signal` and SIGKILL."""
    max_output_bytes: int = 16 * 2**20
    """This much of the end of each stream is kept."""
    stop_on_overflow: bool = True
    pass_fds: Sequence[int] = ()
    on_line: Callable[[str], None] | None = None
    """This is given each whole line of standard output as it comes, and the line is not kept."""


@dataclass(frozen=True)
class Finished:
    """A child that has ended, with everything that it started."""

    ending: Ending
    returncode: int
    """The exit status, or the negated number of the signal that killed it."""
    stdout: str
    stderr: str
    stdout_bytes: int
    """The number of bytes that were written, including those that were not kept."""
    stderr_bytes: int

    @property
    def succeeded(self) -> bool:
        return self.ending == "exited" and self.returncode == 0

    def tail(self, characters: int = 2000) -> str:
        """Return the end of the child's output, for an error message."""
        return (self.stderr.strip() or self.stdout.strip())[-characters:]


class StartError(StipulaError):
    """A program could not be started."""

    def __init__(self, program: str, reason: str) -> None:
        super().__init__(program, reason)
        self.program = program
        self.reason = reason

    def __str__(self) -> str:
        return f"cannot start {self.program}: {self.reason}"


def inherited(*names: str) -> dict[str, str]:
    """Return those of the named environment variables that are set for us."""
    return {name: os.environ[name] for name in names if name in os.environ}
