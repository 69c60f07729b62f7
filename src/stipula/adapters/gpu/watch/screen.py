"""Keeps a table of all GPUs at the foot of a terminal."""

import shutil
import sys
import time
from collections.abc import Iterable

import click

from stipula.adapters.gpu.watch.tracker import Tracker

_REDRAW_SECONDS = 0.5
_ROW = "{:<5}{:<11}{:<12}{:<13}{:<8}{}"
_TITLES = ("GPU", "Workload", "Confidence", "Utilisation", "Power", "Main reason")


class Screen:
    """Draws on standard error, and only if that is a terminal."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._drawn_lines = 0
        self._drawn_at = 0.0

    def draw(self, trackers: Iterable[Tracker]) -> None:
        now = time.monotonic()
        is_fresh = self._drawn_lines and now - self._drawn_at < _REDRAW_SECONDS
        if not self._is_terminal or is_fresh:
            return
        self.clear()
        lines = [_ROW.format(*_TITLES), *map(_format_row, trackers)]
        # A line that wrapped or scrolled away could not be erased again.
        size = shutil.get_terminal_size()
        lines = [line[: size.columns - 1] for line in lines[: size.lines - 1]]
        click.echo("\n".join(lines), err=True)
        self._drawn_lines = len(lines)
        self._drawn_at = now

    def clear(self) -> None:
        if self._drawn_lines:
            # Move the cursor up to the table's first line, and erase from there down.
            click.echo(f"\x1b[{self._drawn_lines}A\r\x1b[J", err=True, nl=False)
            self._drawn_lines = 0


def _format_row(tracker: Tracker) -> str:
    reading = tracker.readings[-1]
    signals = [_format_amount(reading.utilization, "%"), _format_amount(reading.watts, " W")]
    if tracker.latest is None:
        return _ROW.format(tracker.gpu.number, "sampling", "", *signals, "")
    verdict = tracker.latest.verdict
    confidence = f"{verdict.confidence:.2f}"
    return _ROW.format(
        tracker.gpu.number, verdict.workload, confidence, *signals, verdict.reasons[0]
    )


def _format_amount(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}{unit}"
