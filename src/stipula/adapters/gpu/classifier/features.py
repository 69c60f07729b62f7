"""WorkloadTruth's six figures, which its clients and its audit log expect."""

import math
from collections.abc import Sequence
from statistics import fmean, linear_regression

from stipula.adapters.gpu.telemetry.reading import Reading


def summarise(readings: Sequence[Reading]) -> dict[str, float]:
    """Only the figures whose signal was available."""
    _, utilization, watts, memory, processes, *_ = zip(*readings, strict=True)
    features = {}
    for name, column in (("gpu_util_pct", utilization), ("power_watts", watts)):
        if known := [value for value in column if value is not None]:
            mean = features[f"avg_{name}"] = fmean(known)
            squares = math.fsum((value - mean) ** 2 for value in known)  # stdev() is far slower
            features[f"std_{name}"] = math.sqrt(squares / max(len(known) - 1, 1))
    if used := {step: value for step, value in enumerate(memory) if value is not None}:
        slope = linear_regression(list(used), list(used.values())).slope if len(used) > 1 else 0.0
        features["mem_growth_mib_per_sample"] = slope
    if known := [value for value in processes if value is not None]:
        features["avg_process_count"] = fmean(known)
    return features
