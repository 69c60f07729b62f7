"""Writes the processes of a reading into one cell of a recording, and reads them back.

Processes are parted by semicolons. Each is a list of `name=value`, without the default values:

    pid=812 runtimes=pytorch+vllm autograd=absent cores=0.93 is_listening=True
"""

from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache

from pydantic import TypeAdapter, ValidationError

from stipula.adapters.gpu.telemetry.reading import ProcessSample

TITLE = "processes.v1"
"""The title of the column, which holds the version of this format."""

_SAMPLE = TypeAdapter(ProcessSample)


def format_processes(samples: Iterable[ProcessSample]) -> str:
    return "; ".join(map(_format_process, samples))


def _format_process(sample: ProcessSample) -> str:
    parts = []
    for field in fields(sample):
        value = getattr(sample, field.name)
        if value == field.default:
            continue
        if isinstance(value, tuple):
            value = "+".join(value)
        elif isinstance(value, float):
            value = round(value, 4)
        parts.append(f"{field.name}={value}")
    return " ".join(parts)


@lru_cache(maxsize=4096)
def parse_processes(cell: str) -> tuple[ProcessSample, ...]:
    """Read what `format_processes` wrote, or raise ValueError."""
    return tuple(map(_parse_process, cell.lower().split(";")))


def _parse_process(text: str) -> ProcessSample:
    values: dict[str, object] = {}
    for part in text.split():
        name, _, value = part.partition("=")
        if name == "runtimes":
            values[name] = value.split("+")
        else:
            values[name] = value
    try:
        return _SAMPLE.validate_python(values)
    except ValidationError:
        raise ValueError(f"{TITLE} is not as `stipula gpu record` writes it") from None
