"""Builds the command line of a plan. Planning tries it, and execution runs it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from stipula.adapters.perf.events import choose_events
from stipula.adapters.perf.modes import MODES
from stipula.adapters.perf.privileges import Reach, advise
from stipula.adapters.perf.program import Perf, explain_exit, find_complaint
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
    """A plan, with the events that this machine can give it."""

    plan: CollectionPlan
    events: list[str]
    leaves_kernel_out: bool
    """Whether events in the kernel are left out for want of a privilege."""

    @classmethod
    async def prepare(cls, perf: Perf, plan: CollectionPlan) -> Self:
        leaves_kernel_out = False
        if MODES[plan.mode].reach is Reach.USER_SPACE:
            leaves_kernel_out = not await _sees_kernel(perf)
        return cls(plan, await choose_events(perf, plan), leaves_kernel_out)

    def build_arguments(self, file: Path) -> list[str]:
        plan = self.plan
        mode = MODES[plan.mode]
        # User space is asked for outright, since perf's own fallback to it is unreliable.
        scope = ":u" if self.leaves_kernel_out else ""
        arguments: list[str] = [mode.subcommand]
        arguments += [f"--event={event}{scope}" for event in self.events]
        arguments += [*mode.options, f"--output={file}"]
        if plan.frequency_hz:
            arguments += [f"--freq={plan.frequency_hz}", f"--call-graph={plan.call_graph}"]
            if self.leaves_kernel_out:
                arguments.append("--user-callchains")
        if mode.subcommand == "record":
            arguments += ["--no-buildid-cache", "--no-bpf-event"]
            arguments.append(f"--max-size={plan.max_output_bytes}B")
        return arguments

    def explain_failure(self, finished: Finished) -> ToolError:
        """Return an error that says what to change, where perf's complaint is a known one."""
        kind = ToolError
        mode = self.plan.mode
        if "libtraceevent is necessary" in finished.stderr:
            remediation = "Set executable under [perf] to a perf built with libtraceevent."
        elif REFUSALS.search(finished.stderr):
            kind = KernelRefusalError
            remediation = advise(MODES[mode].reach)
        elif UNSUPPORTED.search(finished.stderr):
            remediation = "Try another mode."
            if self.plan.call_graph == "lbr":
                remediation = "Plan again with call_graph dwarf or fp."
        else:
            return explain_exit("perf", finished)
        return kind(
            "CAPABILITY_UNAVAILABLE",
            f"This machine does not allow this {mode} collection: {find_complaint(finished)}",
            details={"stderr": finished.tail()},
            remediation=[remediation],
        )


async def _sees_kernel(perf: Perf) -> bool:
    """Tell whether perf may count events inside the kernel."""
    # With ":k", perf fails where it would otherwise fall back to user space.
    finished = await perf.run("stat", "--event=task-clock:k", "--", perf.path, "--version")
    return finished.succeeded
