"""Finds and runs the perf program, and explains its failures."""

import hashlib
import re
import shutil
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stipula.adapters.serve import ToolError
from stipula.processes.command import Command, Finished, inherited
from stipula.processes.supervisor import run

INSTALL_ADVICE = (
    "Install perf (Debian: linux-perf; Ubuntu: linux-tools-generic; Fedora: perf), "
    "or set executable under [perf]."
)
QUERY_TIMEOUT_SECONDS = 300
FINALISE_SECONDS = 30
USAGE = re.compile(r"^(?:Run 'perf list'| *Usage: perf)", re.MULTILINE)


@dataclass(frozen=True)
class Perf:
    """The perf program that a project uses."""

    path: Path

    @classmethod
    def find(cls, executable: str, root: Path) -> "Perf | None":
        """Find perf by a bare name on PATH, or by a path from the project's root."""
        if "/" in executable:
            executable = str(root / executable)
        found = shutil.which(executable)
        if found is None:
            return None
        return cls(Path(found).absolute())

    def fingerprint(self) -> str:
        with self.path.open("rb") as file:
            return f"{self.path} sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"

    def make_command(
        self,
        arguments: Sequence[str | Path],
        *,
        pass_fds: Sequence[int] = (),
        on_line: Callable[[str], None] | None = None,
    ) -> Command:
        return Command(
            [str(self.path), *map(str, arguments)],
            # Neither a locale nor a user's .perfconfig may reshape the output that we parse.
            env={**inherited("PATH"), "LC_ALL": "C", "PERF_CONFIG": "/dev/null"},
            # SIGINT makes perf finish its file, which SIGKILL would ruin.
            stop_signal=signal.SIGINT,
            grace_seconds=FINALISE_SECONDS,
            max_output_bytes=2**20,
            stop_on_overflow=False,
            pass_fds=pass_fds,
            on_line=on_line,
        )

    async def run(
        self, *arguments: str | Path, on_line: Callable[[str], None] | None = None
    ) -> Finished:
        """Run a subcommand that ends by itself."""
        return await run(self.make_command(arguments, on_line=on_line), QUERY_TIMEOUT_SECONDS)

    async def query(
        self, *arguments: str | Path, on_line: Callable[[str], None] | None = None
    ) -> Finished:
        """Run a subcommand that ends by itself, and raise a `ToolError` if it fails."""
        finished = await self.run(*arguments, on_line=on_line)
        if not finished.succeeded:
            raise explain_exit(f"perf {arguments[0]}", finished)
        return finished


def explain_exit(what: str, finished: Finished) -> ToolError:
    if finished.ending == "timed_out":
        return ToolError("PROCESS_TIMEOUT", f"{what} did not finish in time.")
    return ToolError(
        "PROCESS_FAILED",
        f"{what} failed with status {finished.returncode}: {find_complaint(finished)}",
        details={"exit_code": finished.returncode, "stderr": finished.tail()},
    )


def find_complaint(finished: Finished) -> str:
    """Pick the line that says what went wrong out of perf's notices, usage and advice."""
    text = USAGE.split(finished.stderr)[0].strip()
    after_label = re.search(r"^Error:\s*(.+)", text, re.MULTILINE)
    if after_label:
        return after_label[1]
    last_line = text.rpartition("\n")[2]
    return last_line or "it gave no reason"
