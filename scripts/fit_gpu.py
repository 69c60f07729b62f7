"""Fits the shipped GPU classifier on the public traces, and scores it with data held out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

from scripts.benchmark import shared_data
from stipula.adapters.gpu.classifier.corpus import Recording, Window, cut_windows, read_index
from stipula.adapters.gpu.classifier.decision import Decision, Workload, decide
from stipula.adapters.gpu.classifier.evaluation import JudgedWindow, held_out, score, score_table
from stipula.adapters.gpu.classifier.features import summarise
from stipula.adapters.gpu.classifier.fitting import fit, folds
from stipula.adapters.gpu.classifier.parameters import SHIPPED, write_parameters
from stipula.adapters.gpu.telemetry.synthetic import PROFILES, imitate

_SYNTHETIC = "synthetic profiles with the figures of WorkloadTruth (Apache-2.0)"


def public_recordings(data: Path) -> list[Recording]:
    return read_index(data / "gpu" / "traces" / "index.csv")


def synthetic_windows() -> list[Window]:
    """They join every fit as one more source, so that the synthetic backend is named rightly."""
    return cut_windows(
        Recording(name, name.upper(), "synthetic", "synthetic", _SYNTHETIC, readings)
        for name in PROFILES
        for readings in [list(islice(imitate(name, "fit"), 900))]
    )


def workloadtruth(window: Window) -> Decision:
    """WorkloadTruth 0.1.5's thresholds. A log without memory counts as flat."""
    features = summarise(window.readings)
    mean, deviation = features["avg_gpu_util_pct"], features["std_gpu_util_pct"]
    growth, power = features.get("mem_growth_mib_per_sample", 0), features["std_power_watts"]
    if mean <= 5 and features["avg_power_watts"] <= 50:
        return Decision("IDLE", 1 - 0.06 * mean, [])
    training = sum([mean >= 65, deviation <= 15, growth >= 5, power <= 25])
    inference = sum([mean <= 70, deviation >= 12, growth < 5, power >= 20])
    if training == inference:
        return Decision("UNKNOWN", 0.5, [])
    winner: Workload = "TRAINING" if training > inference else "INFERENCE"
    return Decision(winner, max(training, inference) / 4, [])


def idle_or_training(window: Window) -> Decision:
    is_idle = summarise(window.readings)["avg_gpu_util_pct"] <= 5
    return Decision("IDLE" if is_idle else "TRAINING", 1.0, [])


def by_rule(windows: Sequence[Window], rule: Callable[[Window], Decision]) -> list[JudgedWindow]:
    return [JudgedWindow(window, rule(window)) for window in windows if window.is_whole]


def by_other_sources(windows: Sequence[Window], tests: Sequence[Window]) -> list[JudgedWindow]:
    """Each test window, judged by a fit that saw nothing of its source."""
    outcomes: list[JudgedWindow] = []
    for rest, held in folds(windows, "source"):
        parameters = fit([*rest, *synthetic_windows()])
        outcomes += (
            JudgedWindow(window, decide(window.evidence, parameters))
            for window in tests
            if window.is_whole and window.recording.source == held[0].recording.source
        )
    return outcomes


def with_power(
    recordings: Sequence[Recording], read: Callable[[float], float | None]
) -> list[Window]:
    """The windows that a poorer power sensor would have given."""
    return cut_windows(
        replace(
            recording,
            readings=[r._replace(watts=r.watts and read(r.watts)) for r in recording.readings],
        )
        for recording in recordings
    )


def print_recall_by_source(outcomes: Sequence[JudgedWindow]) -> None:
    for source in sorted({outcome.window.recording.source for outcome in outcomes}):
        rights = [o.is_right for o in outcomes if o.window.recording.source == source]
        print(f"  {source:<50}{fmean(rights):.2f} of {len(rights)} windows")


def print_calibration(outcomes: Sequence[JudgedWindow]) -> None:
    busy = [o for o in outcomes if o.decision.workload in ("TRAINING", "INFERENCE")]
    for low, high in ((0.0, 0.65), (0.65, 1.0)):
        if band := [o for o in busy if low <= o.decision.confidence < high]:
            stated = fmean(outcome.decision.confidence for outcome in band)
            right = fmean(outcome.is_right for outcome in band)
            print(f"  confidence {stated:.2f}: {right:.2f} right, of {len(band)} answers")


def main() -> None:
    recordings = public_recordings(shared_data())
    windows, support = cut_windows(recordings), synthetic_windows()
    write_parameters(SHIPPED, fit([*windows, *support]))
    by_group = held_out(windows, "group", support)
    by_source = held_out(windows, "source", support)
    slower = [replace(recording, readings=recording.readings[::5]) for recording in recordings]
    brief = by_other_sources(windows, cut_windows(recordings, 10))
    rows = [
        ("groups held out", by_group),
        ("  no synthetic in the fit", held_out(windows, "group")),
        ("sources held out", by_source),
        ("  10-second windows", brief),
        ("  one reading in 5 seconds", by_other_sources(windows, cut_windows(slower))),
        ("  power in whole watts", by_other_sources(windows, with_power(recordings, round))),
        ("  no power", by_other_sources(windows, with_power(recordings, lambda watts: None))),
        ("  no synthetic in the fit", held_out(windows, "source")),
        ("WorkloadTruth's rules", by_rule(windows, workloadtruth)),
        ("idle, or else training", by_rule(windows, idle_or_training)),
    ]
    print(score_table((name, score(outcomes)) for name, outcomes in rows))
    print("\nGroups held out, 30-second windows:")
    print_calibration(by_group)
    print("Sources held out, 30-second windows:")
    print_recall_by_source(by_source)
    print_calibration(by_source)
    print("Sources held out, 10-second windows:")
    print_calibration(brief)


if __name__ == "__main__":
    main()
