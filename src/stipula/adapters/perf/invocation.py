"""The one command line of a plan. Planning tries it, and execution runs it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.adapters.perf.events import choose_events
from stipula.adapters.perf.modes import MODES
from stipula.adapters.perf.privileges import Reach, advice
from stipula.adapters.perf.program import Perf, complaint, failure
from stipula.adapters.serve import ToolError
from stipula.processes.command import Finished
from stipula_models.perf import PlanAutomaticCollectionOutput as CollectionPlan

REFUSALS = re.compile(
    r"perf_event_paranoid|[Pp]ermission|not permitted|trace events|unknown tracepoint|tracefs"
)
UNSUPPORTED = re.compile(r"doesn't support|not supported|not implemented")


class KernelRefusalError(ToolError):
    """perf lacks a privilege."""


@dataclass(frozen=True)
class Invocation:
    plan: CollectionPlan
    events: list[str]
    leaves_kernel_out: bool
    """Whether the mode would also see the kernel, were that not out of bounds."""

    @classmethod
    async def prepare(cls, perf: Perf, plan: CollectionPlan) -> Self:
        leaves_out = MODES[plan.mode].reach is Reach.USER_SPACE and not await _sees_kernel(perf)
        return cls(plan, await choose_events(perf, plan), leaves_out)

    def arguments(self, file: Path) -> Iterator[str]:
        plan, mode = self.plan, MODES[self.plan.mode]
        yield mode.subcommand
        # Ask for user space only, since perf's own fallback to it is unreliable.
        scope = ":u" if self.leaves_kernel_out else ""
        yield from (f"--event={event}{scope}" for event in self.events)
        yield from (*mode.options, f"--output={file}")
        if plan.frequency_hz:
            yield from (f"--freq={plan.frequency_hz}", f"--call-graph={plan.call_graph}")
            if self.leaves_kernel_out:
                yield "--user-callchains"
        if mode.subcommand == "record":
            yield from ("--no-buildid-cache", "--no-bpf-event")
            yield f"--max-size={plan.max_output_bytes}B"

    def failure(self, finished: Finished) -> ToolError:
        kind, mode = ToolError, self.plan.mode
        if "libtraceevent is necessary" in finished.stderr:
            remediation = "Set executable under [perf] to a perf built with libtraceevent."
        elif REFUSALS.search(finished.stderr):
            kind, remediation = KernelRefusalError, advice(MODES[mode].reach)
        elif UNSUPPORTED.search(finished.stderr):
            lbr = self.plan.call_graph == "lbr"
            remediation = "Plan again with call_graph dwarf or fp." if lbr else "Try another mode."
        else:
            return failure("perf", finished)
        return kind(
            "CAPABILITY_UNAVAILABLE",
            f"This machine does not allow this {mode} collection: {complaint(finished)}",
            details={"stderr": finished.tail()},
            remediation=[remediation],
        )


async def _sees_kernel(perf: Perf) -> bool:
    """With ":k", perf fails where it would otherwise fall back to user space."""
    return (await perf.run("stat", "--event=task-clock:k", "--", perf.path, "--version")).succeeded
