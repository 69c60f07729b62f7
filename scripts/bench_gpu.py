"""Times the GPU log reader and the audit verifier, each against a bare loop over the file."""

import csv
import hashlib
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from scripts.benchmark import measure, print_ratio
from stipula.adapters.gpu import audit, classify_workload, verify_audit_log
from stipula.adapters.gpu.recording import record
from stipula.adapters.gpu.telemetry.reading import Sampling

HOUR = 3600


def parse_only(path: Path) -> None:
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            float(row["utilization.gpu [%]"])
            float(row["power.draw [W]"])


def hash_only(path: Path) -> None:
    """Do the work of WorkloadTruth's verifier, which lets repeated keys and any nesting pass."""
    with path.open() as file:
        for line in file:
            entry = json.loads(line)
            previous = entry.pop("prev_hash")
            del entry["entry_hash"]
            text = json.dumps(entry, sort_keys=True, separators=(",", ":"))
            hashlib.sha256((text + previous).encode()).hexdigest()


def bench(folder: Path, scale: int) -> None:
    log = folder / f"{scale}.csv"
    record(Sampling("synthetic", samples=HOUR * scale, sleep=lambda seconds: None), log)
    ours = partial(classify_workload, backend="csv", path=log)
    times = measure(ours, partial(parse_only, log), rounds=3, clock=time.process_time)
    print_ratio(f"gpu: classify a log of {scale} h / csv.DictReader alone", *times)

    chain = folder / f"{scale}.jsonl"
    entry = ours().model_dump(mode="json")
    for _ in range(500 * scale):
        audit.append(chain, entry)
    verify = partial(verify_audit_log, log_file=chain)
    times = measure(verify, partial(hash_only, chain), clock=time.process_time)
    print_ratio(f"gpu: verify {500 * scale} audit entries / a bare hashing loop", *times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for scale in (1, 10):
            bench(Path(folder), scale)


if __name__ == "__main__":
    main()
