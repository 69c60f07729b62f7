"""Chooses a backend by its name."""

from collections.abc import Callable
from contextlib import closing

from stipula.adapters.gpu.telemetry import csv_log, synthetic
from stipula.adapters.gpu.telemetry.nvml import rounds
from stipula.adapters.gpu.telemetry.reading import Sampling, Stream
from stipula.errors import StipulaError

_BACKENDS: dict[str, Callable[[Sampling], Stream]] = {
    "nvml": rounds.stream,
    "synthetic": synthetic.stream,
    "csv": csv_log.stream,
}


def open_stream(sampling: Sampling) -> closing[Stream]:
    """Open the backend, which yields readings in order of time, each with its GPU."""
    if sampling.backend not in _BACKENDS:
        raise StipulaError(
            f"there is no backend {sampling.backend!r}; choose from {', '.join(_BACKENDS)}"
        )
    return closing(_BACKENDS[sampling.backend](sampling))
