"""Finds evidence that supports an answer but never decides: counters, traffic and commands."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from stipula.adapters.gpu.evidence.verdict import Clue
from stipula.adapters.gpu.telemetry.programs import SERVING_WORDS, TRAINING_WORDS
from stipula.adapters.gpu.telemetry.reading import Reading, list_known_values

# On one H100 cluster, tensor over DRAM activity was 0.25 in decoding and 0.34 to 1.6 in training.
_DECODING_RATIO = 0.3
_LEAST_TENSOR_PCT = 1.0  # Work in full precision leaves the tensor cores unused, whatever it is.

_COUNTERS = {"sm_active": "SM", "tensor_active": "tensor", "dram_active": "DRAM"}
_TRAFFIC = {"pcie_rx": "in over PCIe", "pcie_tx": "out over PCIe", "nvlink_tx": "out over NVLink"}


def find_hints(readings: Sequence[Reading]) -> Iterator[Clue]:
    working = [reading for reading in readings if reading.is_at_work]
    for hint in (_read_counters(working), _read_traffic(working), _read_command_lines(readings)):
        if hint is not None:
            yield hint


def _compute_means(readings: Sequence[Reading], signals: Sequence[str]) -> dict[str, float]:
    means = {}
    for signal in signals:
        values = list_known_values(readings, signal)
        if values:
            means[signal] = fmean(values)
    return means


def _read_counters(working: Sequence[Reading]) -> Clue | None:
    """Compare tensor activity with memory activity.

    Decoding reads every weight for each token, so it waits for memory more than it computes.
    """
    means = _compute_means(working, list(_COUNTERS))
    if not means:
        return None
    parts = [f"{_COUNTERS[signal]} {mean:.0f}%" for signal, mean in means.items()]
    detail = f"activity at work is {', '.join(parts)}"
    tensor = means.get("tensor_active", 0.0)
    dram = means.get("dram_active", 0.0)
    if tensor < _LEAST_TENSOR_PCT or not dram:
        return Clue("profiling", "UNKNOWN", detail)
    if tensor / dram < _DECODING_RATIO:
        return Clue("profiling", "INFERENCE", f"{detail}: memory is the limit, as in decoding")
    return Clue("profiling", "TRAINING", f"{detail}, as in training but also in batch inference")


def _read_traffic(working: Sequence[Reading]) -> Clue | None:
    means = _compute_means(working, list(_TRAFFIC))
    if not means:
        return None
    parts = [f"{mean:.0f} MB/s {_TRAFFIC[signal]}" for signal, mean in means.items()]
    return Clue("traffic", "UNKNOWN", f"traffic at work is {', '.join(parts)}")


def _read_command_lines(readings: Sequence[Reading]) -> Clue | None:
    """Anyone can give a process any name, so this is only ever a hint."""
    words: set[str] = set()
    for reading in readings:
        words.update(reading.programs)
    if not words:
        return None
    detail = f"command lines name {', '.join(sorted(words))}"
    if words & TRAINING_WORDS and words & SERVING_WORDS:
        return Clue("processes", "UNKNOWN", f"{detail}, which suggests both kinds of work")
    if words & TRAINING_WORDS:
        return Clue("processes", "TRAINING", f"{detail}, which suggests training")
    return Clue("processes", "INFERENCE", f"{detail}, which suggests inference")
