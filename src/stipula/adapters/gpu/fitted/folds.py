"""Holds recordings out of a fit, so that it can be tested on jobs that it has not seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stipula.adapters.gpu.fitted.corpus import Window

UNITS = ("source", "group", "file")
"""What can be held out, from the hardest test to the easiest."""
KINDS_OF_WORK = ("TRAINING", "INFERENCE")

_MOST_FOLDS = 16
_FULL_UNIT = 30  # windows; a source, group or file with fewer weighs less


class Fold(NamedTuple):
    fitted: list[Window]
    held_out: list[Window]


class _Unit(NamedTuple):
    """The windows of one class from one source, group or file."""

    label: str
    name: str


def _get_unit(window: Window, unit: str) -> _Unit:
    return _Unit(window.recording.label, getattr(window.recording, unit))


def make_folds(windows: Sequence[Window], unit: str) -> Iterator[Fold]:
    """Hold out each source, group or file once, and never fit on the windows of one held out."""
    # Sorting by label spreads each class over all folds.
    units = sorted({_get_unit(window, unit) for window in windows})
    names = list(dict.fromkeys(each.name for each in units))
    for number in range(min(_MOST_FOLDS, len(names))):
        held_names = set(names[number::_MOST_FOLDS])
        fold = Fold([], [])
        for window in windows:
            if getattr(window.recording, unit) in held_names:
                fold.held_out.append(window)
            else:
                fold.fitted.append(window)
        yield fold


def choose_unit(windows: Sequence[Window]) -> str | None:
    """Return the largest unit for which every fold leaves both kinds of work to fit on."""
    busy = select_busy(windows)
    for unit in UNITS:
        if not any(find_missing_label(fold.fitted) for fold in make_folds(busy, unit)):
            return unit
    return None


def select_busy(windows: Sequence[Window]) -> list[Window]:
    labelled_busy = [window for window in windows if window.recording.label != "IDLE"]
    return [window for window in labelled_busy if not window.is_at_rest]


def find_missing_label(windows: Sequence[Window]) -> str | None:
    labels = {window.recording.label for window in windows}
    for label in KINDS_OF_WORK:
        if label not in labels:
            return label
    return None


def weigh(windows: Sequence[Window], unit: str) -> dict[Window, float]:
    """Give each class a weight of 1 in all.

    The windows of one unit are right or wrong together, so its length adds little weight.
    """
    sizes = Counter(_get_unit(window, unit) for window in windows)
    totals: Counter[str] = Counter()
    for each, size in sizes.items():
        totals[each.label] += min(size, _FULL_UNIT)
    weights = {}
    for window in windows:
        size = sizes[_get_unit(window, unit)]
        weights[window] = min(1, _FULL_UNIT / size) / totals[window.recording.label]
    return weights
