"""Works out the figures of a result, among them the six that clients of WorkloadTruth read."""

import math
from collections.abc import Sequence
from statistics import fmean, linear_regression

from stipula.adapters.gpu.telemetry.reading import Reading, list_known_values

_MEANS = {
    "avg_gpu_util_pct": "utilization",
    "avg_power_watts": "watts",
    "avg_process_count": "process_count",
    "avg_sm_active_pct": "sm_active",
    "avg_tensor_active_pct": "tensor_active",
    "avg_dram_active_pct": "dram_active",
}
_DEVIATIONS = {"std_gpu_util_pct": "utilization", "std_power_watts": "watts"}


def compute_features(readings: Sequence[Reading]) -> dict[str, float]:
    """Return only the figures whose signal was available."""
    features = {}
    for name, signal in _MEANS.items():
        values = list_known_values(readings, signal)
        if values:
            features[name] = fmean(values)
    for name, signal in _DEVIATIONS.items():
        values = list_known_values(readings, signal)
        if values:
            features[name] = compute_deviation(values)
    memory = list_known_values(readings, "memory_mib")
    if memory:
        features["mem_growth_mib_per_sample"] = _compute_memory_slope(readings, memory)
    return features


def compute_deviation(values: Sequence[float]) -> float:
    """Return the sample standard deviation, many times faster than `statistics.stdev`."""
    mean = fmean(values)
    squares = math.fsum((value - mean) ** 2 for value in values)
    return math.sqrt(squares / max(len(values) - 1, 1))


def _compute_memory_slope(readings: Sequence[Reading], memory: list[float]) -> float:
    if len(memory) < 2:
        return 0.0
    steps = [step for step, reading in enumerate(readings) if reading.memory_mib is not None]
    return linear_regression(steps, memory).slope
