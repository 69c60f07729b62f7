"""Saves readings as CSV in the style of nvidia-smi, row by row, so that a kill loses none."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.logs import process_cells
from stipula.adapters.gpu.telemetry.reading import Gpu, Reading, Sampling
from stipula.documents.files import DISK
from stipula.errors import InputError, Location

_NOT_AVAILABLE = "[N/A]"
_SIGNAL_TITLES = {
    "utilization": "utilization.gpu [%]",
    "watts": "power.draw [W]",
    "memory_mib": "memory.used [MiB]",
    "process_count": "process_count",
    "memory_utilization": "utilization.memory [%]",
    "pcie_rx": "pcie.rx [MB/s]",
    "pcie_tx": "pcie.tx [MB/s]",
    "nvlink_tx": "nvlink.tx [MB/s]",
    "sm_active": "sm.active [%]",
    "tensor_active": "tensor.active [%]",
    "dram_active": "dram.active [%]",
}
# A row that is torn among its processes must not pass for a whole one, so they do not come last.
_HEADER = ("timestamp", "index", "uuid", *_SIGNAL_TITLES.values(), process_cells.TITLE, "command")


def record(sampling: Sampling, path: Path) -> int:
    """Record until the last sample or Ctrl-C, and return the number of rows."""
    if path.exists():
        raise InputError(Location(DISK.name(path)), "exists; a recording never replaces a file")
    rows = 0
    faults = set()
    try:
        with open_stream(sampling) as stream, suppress(KeyboardInterrupt):
            first = next(stream)  # If no GPU can be read, no file is left behind.
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", buffering=1, encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(_HEADER)
                for gpu, reading in chain([first], stream):
                    if reading.fault and reading.fault not in faults:
                        faults.add(reading.fault)
                        sampling.warn(reading.fault)
                    writer.writerow(_format_row(gpu, reading))
                    rows += 1
    except OSError as error:
        reason = f"cannot be written: {error.strerror}"
        raise InputError(Location(DISK.name(path)), reason) from error
    return rows


def _format_row(gpu: Gpu, reading: Reading) -> list[object]:
    moment = datetime.fromtimestamp(reading.seconds, UTC).isoformat(timespec="milliseconds")
    row: list[object] = [moment, gpu.number, gpu.uuid or _NOT_AVAILABLE]
    for signal in _SIGNAL_TITLES:
        value = getattr(reading, signal)
        if value is None:
            row.append(_NOT_AVAILABLE)
        else:
            row.append(round(value, 3))
    row.append(process_cells.format_processes(reading.processes) or _NOT_AVAILABLE)
    row.append(_format_programs(reading.programs))
    return row


def _format_programs(words: Iterable[str]) -> str:
    """Write each word as a command of its own, so that it is read back as the same word."""
    commands = []
    for word in words:
        if word.startswith("-"):
            # A spreadsheet would take a cell that starts with a flag's dash for a formula.
            commands.append(f"* {word}")
        else:
            commands.append(word)
    return ";".join(commands) or _NOT_AVAILABLE
