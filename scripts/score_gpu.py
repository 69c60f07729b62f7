"""Measures the GPU answers, and the reports of changed behaviour, on the public traces."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import median
from typing import NamedTuple

from scripts.benchmark import shared_data
from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.fitted.corpus import Recording, cut, read_index
from stipula.adapters.gpu.fitted.evaluation import Answer, format_scores
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading
from stipula.adapters.gpu.watch.events import WatchRules
from stipula.adapters.gpu.watch.tracker import Tracker

_PART_READINGS = 110  # The one source that has both classes recorded two minutes of each job.


class Splice(NamedTuple):
    """The start of one recording, followed at once by the start of another."""

    before: Recording
    after: Recording


def read_public_recordings(data: Path) -> list[Recording]:
    traces = read_index(data / "gpu" / "traces" / "index.csv")
    more = read_index(data / "gpu" / "more" / "index.csv")
    return traces + more


def classify_windows(recordings: Sequence[Recording], seconds: float | None) -> list[Answer]:
    """Classify windows of this length, or each whole recording if there is no length."""
    answers = []
    for recording in recordings:
        windows: Sequence[Sequence[Reading]] = [recording.readings]
        if seconds is not None:
            windows = cut(recording.readings, seconds)
        answers += [Answer(recording.label, classify(window)) for window in windows]
    return answers


def find_departures(readings: Sequence[Reading]) -> list[float]:
    """Return the seconds at which a watch with default settings reports changed behaviour."""
    tracker = Tracker(Gpu(0), WatchRules(), None)
    seconds = []
    for reading in readings:
        seconds += [event.elapsed for event in tracker.add(reading) if event.kind == "departure"]
    return seconds


def list_splices(recordings: Sequence[Recording], *, one_source: bool) -> Iterator[Splice]:
    """Put training after inference: of every pair in one source, or of every pair of groups."""
    long = [recording for recording in recordings if len(recording.readings) >= _PART_READINGS]
    if not one_source:
        first_of_groups = {recording.group: recording for recording in reversed(long)}
        long = list(first_of_groups.values())
    for before, after in permutations(long, 2):
        is_switch = before.label == "INFERENCE" and after.label == "TRAINING"
        if is_switch and (before.source == after.source) == one_source:
            yield Splice(before, after)


def measure_delay(splice: Splice, *, with_memory: bool) -> float | None:
    """Return the seconds from the splice to its report, or None if it is missed."""
    parts = [*splice.before.readings[:_PART_READINGS], *splice.after.readings[:_PART_READINGS]]
    readings = [reading._replace(seconds=second) for second, reading in enumerate(parts)]
    if not with_memory:
        readings = [reading._replace(memory_mib=None) for reading in readings]
    for seconds in find_departures(readings):
        if seconds >= _PART_READINGS:
            return seconds - _PART_READINGS
    return None


def print_detections(recordings: Sequence[Recording]) -> None:
    for title, one_source in (("one machine", True), ("two machines", False)):
        splices = list(list_splices(recordings, one_source=one_source))
        for with_memory in (True, False):
            delays = [measure_delay(splice, with_memory=with_memory) for splice in splices]
            found = [delay for delay in delays if delay is not None]
            print(
                f"inference, then training, {title}, with_memory={with_memory}: "
                f"{len(found)} of {len(splices)} reported, after a median of {median(found):.0f} s"
            )


def print_false_alarms(recordings: Sequence[Recording]) -> None:
    for label in ("INFERENCE", "TRAINING", "IDLE"):
        traces = [each.readings for each in recordings if each.label == label]
        long = [readings for readings in traces if len(readings) >= _PART_READINGS]
        alarms = [len(find_departures(readings)) for readings in long]
        hours = sum(readings[-1].seconds - readings[0].seconds for readings in long) / 3600
        print(
            f"whole traces of {label.lower()}: {sum(alarms)} false alarms in {hours:.1f} h, "
            f"in {sum(map(bool, alarms))} of {len(long)} traces"
        )


def main() -> None:
    recordings = read_public_recordings(shared_data())
    lengths = {"10 s": 10, "30 s": 30, "whole logs": None}
    answers = {name: classify_windows(recordings, seconds) for name, seconds in lengths.items()}
    print(format_scores(answers))
    print_detections(recordings)
    print_false_alarms(recordings)


if __name__ == "__main__":
    main()
