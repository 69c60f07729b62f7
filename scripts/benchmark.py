"""What every benchmark shares: inputs, fair measures, and one way to print a ratio."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from stipula.documents.pointers import Json


def shared_data() -> Path:
    """The outside data beside the checkout. Without it, the benchmark says so and ends."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        print("skipped: the outside data in ../shared is absent")
        sys.exit(0)
    return data


def recursive_union(width: int, properties: Callable[[int], dict[str, Json]]) -> Json:
    """A bundle of `AnyNode`, and of its tagged variants `Node0` and so on with these properties."""
    variants = {
        f"Node{number}": {
            "type": "object",
            "required": ["kind"],
            "properties": {"kind": {"const": f"kind{number}"}, **properties(number)},
        }
        for number in range(width)
    }
    union = {"oneOf": [{"$ref": f"#/$defs/{name}"} for name in variants]}
    return {"$defs": {"AnyNode": union, **variants}}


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


def peak_mib(*command: str | Path) -> float:
    """Started by a small process, since a child's peak begins at its parent's."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    return float(subprocess.check_output([sys.executable, "-c", script, *command]))


def print_ratio(
    label: str, ours: float, peer: float, *, at_most: float | None = None, unit: str = "s"
) -> None:
    ratio = ours / peer
    verdict = ""
    if at_most is not None:
        verdict = f"  target at most {at_most:g}: {'met' if ratio <= at_most else 'MISSED'}"
    print(f"{label:<68}{ratio:>8.3g}x  ({ours:.3g} / {peer:.3g} {unit}){verdict}", flush=True)
