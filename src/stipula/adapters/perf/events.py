"""Chooses between hardware and software events, and finds out which were really used."""

from pathlib import Path

from stipula.adapters.perf.counters import CSV_OPTIONS, parse_counters
from stipula.adapters.perf.modes import HARDWARE_EVENTS, MODES
from stipula.adapters.perf.program import Perf
from stipula.adapters.serve import ToolError
from stipula_models.perf import PlanAutomaticCollectionOutput as CollectionPlan


def list_planned_events(plan: CollectionPlan) -> list[str]:
    """Return the events to try first."""
    if plan.record_event:
        return [plan.record_event]
    return [*plan.events, *MODES[plan.mode].traces]


def is_hardware(events: list[str]) -> bool:
    """Tell whether any of these events is counted by the hardware."""
    # perf adds to a name: cycles may come back as `cycles:u` or `cpu_core/cycles/`.
    names = " ".join(events)
    return any(name in names for name in HARDWARE_EVENTS)


async def choose_events(perf: Perf, plan: CollectionPlan) -> list[str]:
    events = list_planned_events(plan)
    if not is_hardware(events) or await _counts_any(perf, events):
        return events
    require_fallback(plan)
    if plan.fallback_record_event:
        return [plan.fallback_record_event]
    return plan.fallback_events


def require_fallback(plan: CollectionPlan) -> None:
    if not plan.fallback_allowed:
        raise ToolError(
            "CAPABILITY_UNAVAILABLE",
            f"This machine offers no hardware counter for {', '.join(list_planned_events(plan))}, "
            "and the plan does not allow software events instead.",
            remediation=["Plan again with event_source set to software_only."],
        )


async def _counts_any(perf: Perf, events: list[str]) -> bool:
    """Try the events on a process of our own. Some virtual machines' counters stay at zero."""
    options = (*CSV_OPTIONS, "--event", ",".join(events))
    finished = await perf.run("stat", *options, "--", perf.path, "--version")
    return any(counter.value for counter in parse_counters(finished.stderr))


async def read_recorded_events(perf: Perf, file: Path) -> list[str]:
    """Read the events back from a file, since perf may swap cycles for cpu-clock without a word."""
    finished = await perf.query("evlist", "--input", file)
    lines = finished.stdout.splitlines()
    return [line for line in lines if line and not line.startswith(("#", "dummy"))]
