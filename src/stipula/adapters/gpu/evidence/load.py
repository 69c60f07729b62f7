"""Tells from a GPU's own signals whether it is idle and, if not, how busy and how steady it is.

That is all these signals can say on any machine. Their shape does not tell the kind of work.
"""

from collections.abc import Sequence
from statistics import fmean, median

from stipula.adapters.gpu.evidence.features import compute_deviation
from stipula.adapters.gpu.evidence.verdict import Clue, Verdict
from stipula.adapters.gpu.telemetry.reading import RESTING_PCT, Reading, list_known_values

LONGER = "a longer window: 30 readings, one second apart"
PROCESSES = "the processes on the GPU, which `stipula gpu record` saves on the GPU's own host"
OWN_FIT = "a classifier fitted on this fleet's own jobs, with `stipula gpu fit`"
SHORTEST_SECONDS = 3.5
LIGHTEST_WORK_PCT = 15.0  # Driving a display can take nearly this much.

_BURST_PCT = 25.0
_BURST_WATTS = 40.0  # Waking up for a display adds less than this to the usual draw.
_HIGHEST_IDLE_WATTS = 250.0  # An H100 with a CUDA context open draws about half of this.
_HIGHEST_IDLE_MEDIAN_PCT = 2.5
_LIGHTEST_SERVING_PCT = 1.0  # A small model, served one token at a time, takes no more.
_SMALLEST_MODEL_MIB = 1024.0
_READINGS_FOR_A_BLIP = 30
_STEADY_POINTS = 5.0
_BURSTY_POINTS = 25.0

_IDLE_CONFIDENCE = 0.97  # docs/gpu-accuracy.md has the measurement.
_GLANCE_CONFIDENCE = 0.75


def is_at_rest(readings: Sequence[Reading]) -> bool:
    """Tell whether these readings, which all have a utilisation, show no work at all."""
    utilization = list_known_values(readings, "utilization")
    if fmean(utilization) > RESTING_PCT or median(utilization) > _HIGHEST_IDLE_MEDIAN_PCT:
        return False
    if _has_burst(readings):
        return False
    if not _may_hold_model(readings):
        return True  # What little it does is for a display.

    resting = [value for value in utilization if value <= RESTING_PCT]
    blips = len(utilization) - len(resting)
    if blips > len(utilization) / _READINGS_FOR_A_BLIP:
        return False
    return fmean(resting) < _LIGHTEST_SERVING_PCT


def _has_burst(readings: Sequence[Reading]) -> bool:
    """Tell whether any reading shows a burst of utilisation that its power confirms.

    Power alone would not do, since cards idle at anything from 10 W to over 100 W.
    """
    usual_watts = median(list_known_values(readings, "watts") or [0.0])
    for reading in readings:
        if (reading.utilization or 0.0) < _BURST_PCT:
            continue
        if reading.watts is None or reading.watts >= usual_watts + _BURST_WATTS:
            return True
    return False


def _may_hold_model(readings: Sequence[Reading]) -> bool:
    if any(reading.process_count for reading in readings):
        return True
    memory = list_known_values(readings, "memory_mib")
    return not memory or max(memory) >= _SMALLEST_MODEL_MIB


def judge_rest(readings: Sequence[Reading]) -> Verdict:
    """Answer for readings that are at rest."""
    watts = sorted(list_known_values(readings, "watts"))
    if watts:
        upper_quartile = watts[(len(watts) - 1) * 3 // 4]
        if upper_quartile > _HIGHEST_IDLE_WATTS:
            cause = f"there is no utilisation, but a GPU that draws {upper_quartile:.0f} W"
            return Verdict.unknown(f"{cause} is not idle", [PROCESSES])

    mean = fmean(list_known_values(readings, "utilization"))
    detail = f"mean utilisation is {mean:.1f}%, with no burst of work"
    verdict = Verdict("IDLE", _IDLE_CONFIDENCE, [Clue("utilization", "IDLE", detail, True)])
    if readings[-1].seconds - readings[0].seconds >= SHORTEST_SECONDS:
        return verdict
    warning = f"readings span under {SHORTEST_SECONDS:g} s: this may be a pause between requests"
    glance = Verdict("IDLE", _GLANCE_CONFIDENCE, verdict.evidence)
    return glance.add_evidence([Clue("extent", "UNKNOWN", warning)])


def describe_load(readings: Sequence[Reading]) -> list[Clue]:
    """Say how busy and how steady a GPU at work is."""
    utilization = list_known_values(readings, "utilization")
    working_share = fmean(reading.is_at_work for reading in readings)
    busy = (
        f"mean utilisation is {fmean(utilization):.0f}%, "
        f"and it is above {RESTING_PCT:g}% in {working_share:.0%} of readings"
    )
    watts = list_known_values(readings, "watts")
    if watts:
        busy += f", at a mean of {fmean(watts):.0f} W"

    deviation = compute_deviation(utilization)
    if deviation < _STEADY_POINTS:
        manner = "steady"
    elif deviation < _BURSTY_POINTS:
        manner = "uneven"
    else:
        manner = "bursty"
    steadiness = f"the load is {manner}: utilisation deviates by {deviation:.0f} points"
    return [Clue("utilization", "UNKNOWN", busy), Clue("steadiness", "UNKNOWN", steadiness)]
