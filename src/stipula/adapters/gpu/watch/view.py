"""Runs a watch: events go to stdout, and a live table to a terminal's stderr."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.table import Table

from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Sampling, Stream
from stipula.adapters.gpu.watch.tracker import Tracker, WatchEvent, WatchRules


def watch(sampling: Sampling, rules: WatchRules, parameters: Parameters, log: Path | None) -> bool:
    """Watches to the last sample, Ctrl-C or a sustained mismatch. False means the mismatch."""
    trackers: dict[Gpu, Tracker] = {}
    live = Live(
        console=Console(stderr=True),
        get_renderable=lambda: _table(list(trackers.values())),
        refresh_per_second=2,
        transient=True,
        redirect_stdout=Console().is_terminal,
    )
    with open_stream(sampling) as stream, suppress(KeyboardInterrupt), ExitStack() as stack:
        if live.console.is_terminal:
            stack.enter_context(live)
        for event in _events(stream, trackers, rules, parameters):
            head = f"\n  audit head {event.observation.logged(log).head_hash}" if log else ""
            print(f"{event}{head}", flush=True)
            if event.kind == "mismatch":
                return False
    return True


def _events(
    stream: Stream, trackers: dict[Gpu, Tracker], rules: WatchRules, parameters: Parameters
) -> Iterator[WatchEvent]:
    for gpu, reading in stream:
        if gpu not in trackers:
            trackers[gpu] = Tracker(gpu, reading, rules, parameters)
        else:
            yield from trackers[gpu].add(reading)
    for tracker in trackers.values():
        yield from tracker.finish()


def _table(trackers: Iterable[Tracker]) -> Table:
    table = Table("GPU", "Workload", "Confidence", "Utilisation", "Power", "Main reason", box=None)
    for tracker in trackers:
        verdict = tracker.latest.verdict if tracker.latest else None
        table.add_row(
            str(tracker.gpu.number),
            verdict.workload if verdict else "sampling",
            f"{verdict.confidence:.2f}" if verdict else "",
            _amount(tracker.readings[-1].utilization, "%"),
            _amount(tracker.readings[-1].watts, " W"),
            verdict.reasons[0] if verdict else "",
        )
    return table


def _amount(value: float | None, unit: str) -> str:
    return "-" if value is None else f"{value:.0f}{unit}"
