"""What every benchmark shares: fair timing, and one way to print a ratio."""

import gc
import sys
import time
from collections.abc import Callable
from pathlib import Path


def shared_data() -> Path:
    """The outside data beside the checkout. Without it, the benchmark says so and ends."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        print("skipped: the outside data in ../shared is absent")
        sys.exit(0)
    return data


def measure(
    *jobs: Callable[[], object], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """The best time of each job, in seconds. The jobs take turns, so that noise hits all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            gc.collect()
            start = clock()
            job()
            best[index] = min(best[index], clock() - start)
    return best


def print_ratio(
    label: str, ours: float, peer: float, *, at_most: float | None = None, unit: str = "s"
) -> None:
    ratio = ours / peer
    verdict = ""
    if at_most is not None:
        verdict = f"  target at most {at_most:g}: {'met' if ratio <= at_most else 'MISSED'}"
    print(f"{label:<68}{ratio:>8.3g}x  ({ours:.3g} / {peer:.3g} {unit}){verdict}", flush=True)
