"""Reads what `perf stat` counted. The columns are those of "CSV FORMAT" in perf-stat(1)."""

from pathlib import Path
from typing import Literal

from stipula.adapters.perf.program import Perf
from stipula_models.perf.definitions import Counter, CounterSummary

CSV_OPTIONS = ("--field-separator", ";", "--no-big-num")
NO_VALUE: dict[str, Literal["not_counted", "not_supported"]] = {
    "<not counted>": "not_counted",
    "<not supported>": "not_supported",
}


def parse_counters(text: str) -> list[Counter]:
    rows = (line.split(";") for line in text.splitlines())
    # A row without an event name only carries one more derived metric.
    return [_counter(*row[:5]) for row in rows if len(row) >= 5 and row[2]]


def _counter(value: str, unit: str, event: str, _running_time: str, running: str) -> Counter:
    counted = value not in NO_VALUE
    return Counter(
        event=event,
        status=NO_VALUE.get(value, "counted"),
        value=float(value) if counted else None,
        unit=unit or None,
        running_percent=float(running) if counted else None,
    )


async def summarise_counters(_: Perf, file: Path) -> CounterSummary:
    return CounterSummary(kind="counters", counters=parse_counters(file.read_text("utf-8")))
