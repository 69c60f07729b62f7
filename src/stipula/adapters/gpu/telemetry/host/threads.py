"""Measures the progress of PyTorch's autograd threads, which run every backward pass on a GPU."""

import re
from collections import Counter
from pathlib import Path

_AUTOGRAD_NAME = re.compile(rb"pt_autograd_(\d+)\n")
_SWITCHES = re.compile(rb"ctxt_switches:\s*(\d+)")
_CPU_TICKS = slice(11, 13)  # utime and stime, among the fields of `stat` that follow the name


def read_autograd_progress(process_folder: Path) -> Counter[int]:
    """Return, for each of the process's devices, a number that grows whenever its thread runs.

    The devices are numbered as CUDA numbers them for this process, which is not as NVML does.
    Raise OSError if the process is gone or hidden.
    """
    progress: Counter[int] = Counter()
    for thread in (process_folder / "task").iterdir():
        try:
            name = _AUTOGRAD_NAME.fullmatch((thread / "comm").read_bytes())
            if name:
                # Threads that an autograd thread starts inherit its name, and add to its count.
                progress[int(name[1])] += _read_progress(thread)
        except (FileNotFoundError, ProcessLookupError):
            continue  # The thread ended while the others were read.
    return progress


def _read_progress(thread: Path) -> int:
    """Short passes show as context switches, and a long one that never waits as CPU time."""
    switches = _SWITCHES.findall((thread / "status").read_bytes())
    fields = (thread / "stat").read_bytes().rpartition(b")")[2].split()
    return sum(int(count) for count in [*switches, *fields[_CPU_TICKS]])
