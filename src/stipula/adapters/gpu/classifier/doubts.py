"""Readings that no score should be trusted on, each with what would help."""

from typing import NamedTuple

from stipula.adapters.gpu.classifier.measures import LIGHTEST_WORK_PCT, Measures
from stipula.adapters.gpu.classifier.signals import RESTING_PCT

LONGER = "a longer window: 30 readings, one second apart"
OWN_FIT = "a classifier fitted on this fleet, with `stipula gpu fit`"
PROCESSES = "the processes on the GPU, which `stipula gpu record` saves"
SHORTEST_SECONDS = 3.5

_FEWEST_READINGS = 3
_HIGHEST_IDLE_WATTS = 250.0  # about twice what an H100 draws with a CUDA context open
_HIGHEST_IDLE_MEDIAN_PCT = 2.5  # a small model, served one token at a time, holds a card at 4%
_WIDEST_SPACING_SECONDS = 15.0
_MOST_REST_TO_WORK = 3.0  # power lags behind utilisation, so a burst may show a reading late


class Doubt(NamedTuple):
    reason: str
    remedy: str


def doubt_about(measures: Measures, working_watts: tuple[float, float]) -> Doubt | None:
    """`working_watts` is the range of power in which work is like some that was fitted."""
    if measures.readings < _FEWEST_READINGS:
        return Doubt(f"utilisation was read under {_FEWEST_READINGS} times: too short", LONGER)
    if measures.seconds < SHORTEST_SECONDS and measures.peak_utilization > RESTING_PCT:
        return Doubt(f"readings span under {SHORTEST_SECONDS:g} s: too short to tell", LONGER)
    if measures.is_idle:
        return _unlike_idle(measures)
    return _unlike_work(measures, *working_watts) or _too_plain(measures)


def _unlike_idle(measures: Measures) -> Doubt | None:
    watts = measures.resting_watts
    if watts is not None and watts > _HIGHEST_IDLE_WATTS:
        reason = f"no utilisation, yet power {watts:.0f} W > {_HIGHEST_IDLE_WATTS:g} W: not idle"
        return Doubt(reason, PROCESSES)
    if measures.median_utilization > _HIGHEST_IDLE_MEDIAN_PCT:
        reason = f"utilisation stays near {measures.median_utilization:.0f}%"
        return Doubt(f"{reason}: a display, or a lightly used model", PROCESSES)
    return None


def _unlike_work(measures: Measures, low: float, high: float) -> Doubt | None:
    watts, resting = measures.working_watts, measures.resting_watts
    if watts is not None and not low <= watts <= high:
        reason = f"power at work {watts:.0f} W is outside {low:g}-{high:g} W"
        return Doubt(f"{reason}: unlike any known work", OWN_FIT)
    if watts is not None and resting is not None and resting > _MOST_REST_TO_WORK * watts:
        reason = f"power is {resting:.0f} W at rest but {watts:.0f} W at work"
        return Doubt(f"{reason}: unlike any known work", "a check of the log's columns")
    if measures.peak_utilization < LIGHTEST_WORK_PCT:
        reason = f"peak utilisation {measures.peak_utilization:.0f}% < {LIGHTEST_WORK_PCT:g}%"
        return Doubt(f"{reason}: not idle, but as light as driving a display", PROCESSES)
    return None


def _too_plain(measures: Measures) -> Doubt | None:
    if measures.spacing > _WIDEST_SPACING_SECONDS:
        reason = f"readings are {measures.spacing:.0f} s apart > {_WIDEST_SPACING_SECONDS:g} s"
        return Doubt(f"{reason}: at work, but too sparse to tell", "a reading every second")
    if measures.is_interrupted:
        return Doubt("work started, stopped or paused, as any job may", "a window of two minutes")
    return None
