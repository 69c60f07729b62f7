"""Saves readings in nvidia-smi's own CSV, row by row, so that a kill loses none."""

import csv
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling
from stipula.documents.files import DISK
from stipula.errors import InputError, Location

_HEADER = (
    "timestamp",
    "index",
    "uuid",
    "utilization.gpu [%]",
    "power.draw [W]",
    "memory.used [MiB]",
    "process_count",
    "utilization.memory [%]",
    "pcie.rx [MB/s]",
    "pcie.tx [MB/s]",
    "nvlink.tx [MB/s]",
    "command",
)


def record(sampling: Sampling, path: Path) -> int:
    """Records to the last sample or to Ctrl-C, and gives the number of rows."""
    if path.exists():
        raise InputError(Location(DISK.name(path)), "exists; a recording never replaces a file")
    rows = 0
    try:
        with open_stream(sampling) as stream, suppress(KeyboardInterrupt):
            first = next(stream)  # a GPU that cannot be read leaves no file behind
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", buffering=1, encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(_HEADER)
                for gpu, reading in chain([first], stream):
                    writer.writerow(_row(gpu, reading))
                    rows += 1
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise InputError(Location(DISK.name(path)), reason) from error
    return rows


def _row(gpu: Gpu, reading: Reading) -> list[object]:
    seconds, *signals, programs = reading
    moment = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    values = ("[N/A]" if value is None else round(value, 3) for value in signals)
    # A spreadsheet would take a cell that starts with a flag's dash for a formula.
    words = ";".join(f"* {word}" if word.startswith("-") else word for word in programs)
    return [moment, gpu.number, gpu.uuid or "[N/A]", *values, words or "[N/A]"]
