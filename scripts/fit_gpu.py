"""Fits the shipped GPU classifier on the public traces, and scores it with sources held out."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from scripts.benchmark import shared_data
from stipula.adapters.gpu.classifier.clues import Workload
from stipula.adapters.gpu.classifier.corpus import (
    BRIEF_SECONDS,
    LOG_KINDS,
    Recording,
    Window,
    cut_windows,
    read_index,
)
from stipula.adapters.gpu.classifier.decision import Verdict, decide
from stipula.adapters.gpu.classifier.evaluation import JudgedWindow, held_out, of_kind, score_table
from stipula.adapters.gpu.classifier.features import summarise
from stipula.adapters.gpu.classifier.fitting import fit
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


def workloadtruth(window: Window) -> Verdict:
    """WorkloadTruth 0.1.5's thresholds. A log without memory counts as flat."""
    features = summarise(window.readings)
    mean, deviation = features["avg_gpu_util_pct"], features["std_gpu_util_pct"]
    growth, power = features.get("mem_growth_mib_per_sample", 0), features["std_power_watts"]
    if mean <= 5 and features["avg_power_watts"] <= 50:
        return Verdict("IDLE", 1 - 0.06 * mean, [])
    training = sum([mean >= 65, deviation <= 15, growth >= 5, power <= 25])
    inference = sum([mean <= 70, deviation >= 12, growth < 5, power >= 20])
    if training == inference:
        return Verdict("UNKNOWN", 0.5, [])
    winner: Workload = "TRAINING" if training > inference else "INFERENCE"
    return Verdict(winner, max(training, inference) / 4, [])


def print_answers_by_source(judged: Sequence[JudgedWindow]) -> None:
    for source in sorted({each.window.recording.source for each in judged}):
        own = (each for each in judged if each.window.recording.source == source)
        print(f"  {source:<48}{dict(Counter(each.verdict.workload for each in own))}")


def main() -> None:
    windows, support = cut_windows(public_recordings(shared_data())), synthetic_windows()
    parameters = fit([*windows, *support])
    write_parameters(SHIPPED, parameters)
    judged = held_out(windows, "source", support)
    unaided = held_out(windows, "source")
    fitted = [JudgedWindow(window, decide(window.measures, parameters)) for window in windows]
    peer = [JudgedWindow(window, workloadtruth(window)) for window in windows if window.is_usual]
    rows = [
        *((kind, of_kind(judged, kind)) for kind in LOG_KINDS),
        *((f"{kind}, 10 s", of_kind(judged, kind, BRIEF_SECONDS)) for kind in LOG_KINDS),
        *((f"{kind}, no synthetic", of_kind(unaided, kind)) for kind in LOG_KINDS),
        *((f"{kind}, not held out", of_kind(fitted, kind)) for kind in LOG_KINDS),
        ("WorkloadTruth's rules", peer),
    ]
    print(score_table(rows))
    for kind in LOG_KINDS:
        print(f"\nEach source held out, {kind}:")
        print_answers_by_source(of_kind(judged, kind))


if __name__ == "__main__":
    main()
