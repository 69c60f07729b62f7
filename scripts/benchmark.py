"""Finds the benchmarks' inputs, measures jobs fairly, and prints their ratios."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from stipula.documents.json_types import JsonObject


def shared_data() -> Path:
    """Find the outside data beside the checkout. Without it, say so and end the benchmark."""
    data = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not data.is_dir():
        print("skipped: the outside data in ../shared is absent")
        sys.exit(0)
    return data


def recursive_union(width: int, properties: Callable[[int], JsonObject]) -> JsonObject:
    """Make a bundle with the union `AnyNode` and its tagged variants `Node0`, `Node1` and so on."""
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
    """Return each job's best time in seconds. The jobs take turns, so noise hits all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            gc.collect()
            start = clock()
            job()
            best[index] = min(best[index], clock() - start)
    return best


def peak_mib(*command: str | Path) -> float:
    """Run a command, and return its peak memory in MiB."""
    # A child's peak begins at its parent's, so a small process in between starts the command.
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
        verdict = f"  target at most {at_most:g}: {judge_target(ratio, at_most)}"
    print(f"{label:<68}{ratio:>8.3g}x  ({ours:.3g} / {peer:.3g} {unit}){verdict}", flush=True)


def judge_target(figure: float, at_most: float) -> str:
    if figure <= at_most:
        return "met"
    return "MISSED"
