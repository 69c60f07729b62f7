"""Carries out a plan that has been claimed."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio
import anyio.to_thread

from stipula.adapters.perf import datafile
from stipula.adapters.perf.attachment import Attachment, attach
from stipula.adapters.perf.events import (
    is_hardware,
    list_planned_events,
    read_recorded_events,
    require_fallback,
)
from stipula.adapters.perf.invocation import Invocation
from stipula.adapters.perf.modes import MODES, Summary
from stipula.adapters.perf.privileges import Reach, advise
from stipula.adapters.perf.program import Perf
from stipula.adapters.perf.target import Target
from stipula.adapters.serve import Call, ToolError
from stipula_models.perf import PlanAutomaticCollectionOutput as CollectionPlan
from stipula_models.perf.definitions import (
    Collection,
    CounterSummary,
    HotSymbol,
    ProfileSummary,
    WaitSummary,
)

Ending = Literal["duration", "target_exit", "output_limit"]

_LOST_RECORDS = re.compile(r"Processed \d+ \w+ and lost [^\n!]+")


@dataclass(frozen=True)
class Collector:
    """Runs perf for one plan, and sums up its file."""

    plan: CollectionPlan
    perf: Perf
    target: Target
    file: Path
    confirm: Callable[[], object]
    """This raises unless the target still runs, and is as planned."""

    async def collect(self, run_id: str, call: Call) -> Collection:
        """Attach perf for the planned time, and summarise the file that it writes."""
        plan = self.plan
        invocation = await Invocation.prepare(self.perf, plan)
        arguments = invocation.build_arguments(self.file)
        attachment = await attach(
            self.perf, arguments, self.target, self.confirm, plan.duration_seconds, call
        )
        if not attachment.succeeded:
            raise invocation.explain_failure(attachment.finished)
        call.progress(plan.duration_seconds, plan.duration_seconds, "Summarising")
        shortened = await anyio.to_thread.run_sync(self._fit_file)
        summary = await MODES[plan.mode].summarise(self.perf, self.file)
        events = await self._list_used_events(summary)
        used_hardware = is_hardware(events)
        fell_back = is_hardware(list_planned_events(plan)) and not used_hardware
        if fell_back:
            require_fallback(plan)
        ending = _tell_ending(attachment, shortened)
        return Collection(
            run_id=run_id,
            mode=plan.mode,
            target_pid=plan.target_pid,
            output_path=str(self.file),
            output_bytes=self.file.stat().st_size,
            events=events,
            event_source="hardware" if used_hardware else "software",
            fallback_used=fell_back,
            collected_seconds=round(attachment.seconds, 3),
            ended_by=ending,
            summary=summary,
            warnings=[
                *_list_warnings(invocation, attachment, ending, fell_back),
                *_list_gaps(summary),
            ],
        )

    def _fit_file(self) -> bool:
        """Keep the file within the plan's limit, and say whether that cost any records."""
        limit = self.plan.max_output_bytes
        if self.file.stat().st_size <= limit:
            return False
        if MODES[self.plan.mode].subcommand == "record":
            datafile.shorten(self.file, limit)
        least = self.file.stat().st_size
        if least > limit:
            raise ToolError(
                "ARTIFACT_TOO_LARGE",
                f"The file needs at least {least} bytes, and the plan allows {limit}.",
                remediation=["Plan again with a larger max_output_bytes."],
            )
        return True

    async def _list_used_events(self, summary: Summary) -> list[str]:
        if isinstance(summary, CounterSummary):
            return [each.event for each in summary.counters if each.status != "not_supported"]
        return await read_recorded_events(self.perf, self.file)


def _list_warnings(
    invocation: Invocation, attachment: Attachment, ending: Ending, fell_back: bool
) -> Iterator[str]:
    if fell_back:
        yield "This machine offers no hardware counters, so software events were used."
    if invocation.leaves_kernel_out:
        yield f"Events in the kernel were left out. {advise(Reach.KERNEL)}"
    lost = _LOST_RECORDS.search(attachment.finished.stderr)
    if lost:
        yield f"perf could not keep up, so the summary is incomplete: {lost[0]}."
    if ending == "output_limit":
        yield "The file reached max_output_bytes, so its last records were dropped."


def _list_gaps(summary: Summary) -> Iterator[str]:
    """Explain what a summary lacks."""
    match summary:
        case ProfileSummary(samples=0):
            yield (
                "There are no samples: the target was idle, its threads ran for less than one "
                "period of frequency_hz each, or the limits were too tight."
            )
        case ProfileSummary(top_symbols=[HotSymbol(symbol="[unknown]") as hottest, *_]):
            yield (
                f"perf could not name the code of {hottest.percent:g}% of the samples. It may be "
                "stripped, or compiled at run time. perf also misses a program whose main thread "
                "has ended, and some versions one whose path is not ASCII."
            )
        case WaitSummary(count=0):
            yield "No such wait began: the target was idle, or never had to wait."
        case CounterSummary(counters=counters):
            for counter in counters:
                if counter.status == "not_supported":
                    yield f"This machine cannot count {counter.event}."
            if all(counter.value is None for counter in counters):
                yield "Nothing was counted: the target was idle."


def _tell_ending(attachment: Attachment, shortened: bool) -> Ending:
    if shortened or attachment.filled_file:
        return "output_limit"
    if attachment.target_exited:
        return "target_exit"
    return "duration"
