"""Notices when a GPU stops behaving as it did before, without naming what it does.

The recent window is summed up in a few figures, and compared with the windows of the last hour. It
departs if it is unlike every one of them. A server whose load comes and goes therefore grows a
wide past, and a steady job a narrow one.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from stipula.adapters.gpu.evidence.load import LIGHTEST_WORK_PCT
from stipula.adapters.gpu.telemetry.reading import Reading, list_known_values

_STEP_SECONDS = 5.0
_PAST_SECONDS = 3600.0
_LASTING_SECONDS = 20.0
_FEWEST_WORKING = 3
_BUSY_SHARE = "busy_share"


@dataclass(frozen=True)
class _Trait:
    """A figure of a window, with how far it may move while the behaviour stays the same."""

    title: str
    unit: str
    least_move: float
    least_share: float = 0.0
    """The least move as a share of the larger figure."""


_TRAITS = {
    _BUSY_SHARE: _Trait("time at work", "%", least_move=45),
    "utilization": _Trait("utilisation", "%", least_move=10),
    "watts": _Trait("power", " W", least_move=10, least_share=0.1),
    "memory_mib": _Trait("memory", " MiB", least_move=512, least_share=0.1),
    "memory_utilization": _Trait("memory utilisation", "%", least_move=15),
    "tensor_active": _Trait("tensor activity", "%", least_move=15),
    "dram_active": _Trait("DRAM activity", "%", least_move=15),
    "nvlink_tx": _Trait("NVLink traffic", " MB/s", least_move=2000, least_share=0.5),
}


class _Spread(NamedTuple):
    """The median of a signal in one window, and the range in which most of its values lie."""

    low: float
    middle: float
    high: float


@dataclass(frozen=True)
class _Summary:
    end: float
    spreads: Mapping[str, _Spread]
    """This is empty if the GPU was at rest."""


class DepartureDetector:
    """Holds the past of one GPU."""

    def __init__(self, window_seconds: float) -> None:
        self._window_seconds = window_seconds
        # The latest summaries overlap the window that is judged, so they come on top of the hour.
        kept = round((_PAST_SECONDS + window_seconds) / _STEP_SECONDS)
        self._past: deque[_Summary] = deque(maxlen=kept)
        self._unlike_since: float | None = None
        self._learning_until = 0.0

    def check(self, elapsed: float, readings: Sequence[Reading]) -> str | None:
        """Take the latest window. If it completes a departure, return what has changed."""
        if self._past and elapsed < self._past[-1].end + _STEP_SECONDS:
            return None
        if not self._past:
            self._learning_until = elapsed + self._window_seconds
        current = _Summary(elapsed, _summarise(readings))
        self._past.append(current)
        if elapsed < self._learning_until:
            return None

        changes = self._compare_with_past(current)
        if not changes:
            self._unlike_since = None
            return None
        if self._unlike_since is None:
            self._unlike_since = elapsed
        if elapsed - self._unlike_since < _LASTING_SECONDS:
            return None
        # The new behaviour is reported once. It then has time to become a part of the past.
        self._unlike_since = None
        self._learning_until = elapsed + 2 * self._window_seconds
        return "; ".join(changes)

    def _compare_with_past(self, current: _Summary) -> list[str]:
        """Return how a window differs from the latest earlier one, or nothing if any is like it."""
        if not current.spreads:
            return []  # Any job may pause. A lasting rest is reported as a change of class.
        # Windows that overlap the new behaviour would always be like it.
        cutoff = (self._unlike_since or current.end) - self._window_seconds
        latest_changes: list[str] = []
        for earlier in reversed(self._past):
            if earlier.end > cutoff:
                continue
            changes = _list_changes(earlier, current)
            if not changes:
                return []
            latest_changes = latest_changes or changes
        return latest_changes


def _summarise(readings: Sequence[Reading]) -> dict[str, _Spread]:
    """Sum up only the readings at work, so that the gaps between them do not blur the rest."""
    known = [reading for reading in readings if reading.utilization is not None]
    working = [reading for reading in known if (reading.utilization or 0) >= LIGHTEST_WORK_PCT]
    if len(working) < _FEWEST_WORKING:
        return {}
    share = 100 * len(working) / len(known)
    spreads = {_BUSY_SHARE: _Spread(share, share, share)}
    for signal in _TRAITS:
        if signal == _BUSY_SHARE:
            continue
        values = sorted(list_known_values(working, signal))
        if values:
            edge = len(values) // 10
            spreads[signal] = _Spread(values[edge], median(values), values[-1 - edge])
    return spreads


def _list_changes(earlier: _Summary, current: _Summary) -> list[str]:
    if not earlier.spreads:
        return ["it is at work, and was at rest"]
    changes = []
    for signal, now in current.spreads.items():
        before = earlier.spreads.get(signal)
        trait = _TRAITS[signal]
        if before is not None and _has_moved(trait, before, now):
            unit = trait.unit
            changes.append(
                f"{trait.title} is {now.middle:.0f}{unit}, was {before.middle:.0f}{unit}"
            )
    return changes


def _has_moved(trait: _Trait, before: _Spread, now: _Spread) -> bool:
    """Tell whether a figure differs between two windows by more than its usual spread."""
    least = max(trait.least_move, trait.least_share * max(before.middle, now.middle))
    if abs(now.middle - before.middle) < least:
        return False
    # The median of a signal that jumps about moves by chance, but stays within the other's range.
    is_within_before = before.low <= now.middle <= before.high
    was_within_now = now.low <= before.middle <= now.high
    return not (is_within_before and was_within_now)
