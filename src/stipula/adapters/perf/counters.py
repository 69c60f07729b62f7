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
    counters = []
    for line in text.splitlines():
        cells = line.split(";")
        # A row without an event name only carries one more derived metric.
        if len(cells) >= 5 and cells[2]:
            counters.append(_parse_counter(cells))
    return counters


def _parse_counter(cells: list[str]) -> Counter:
    value, unit, event, _running_time, running_percent = cells[:5]
    if value in NO_VALUE:
        return Counter(
            event=event, status=NO_VALUE[value], value=None, unit=unit or None, running_percent=None
        )
    return Counter(
        event=event,
        status="counted",
        value=float(value),
        unit=unit or None,
        running_percent=float(running_percent),
    )


async def summarise_counters(_: Perf, file: Path) -> CounterSummary:
    return CounterSummary(kind="counters", counters=parse_counters(file.read_text("utf-8")))
