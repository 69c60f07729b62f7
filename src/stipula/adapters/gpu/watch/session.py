"""Runs a watch: events go to standard output and to the audit log."""

from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path

from stipula.adapters.gpu.fitted.parameters import Parameters
from stipula.adapters.gpu.telemetry.backends import open_stream
from stipula.adapters.gpu.telemetry.reading import Gpu, Sampling, Stream
from stipula.adapters.gpu.watch.events import WatchEvent, WatchRules
from stipula.adapters.gpu.watch.screen import Screen
from stipula.adapters.gpu.watch.tracker import Tracker


def watch(
    sampling: Sampling, rules: WatchRules, fitted: Parameters | None, log: Path | None
) -> bool:
    """Watch until the last sample or Ctrl-C. Stop early and return False if a rule is broken."""
    trackers: dict[Gpu, Tracker] = {}
    with open_stream(sampling) as stream, suppress(KeyboardInterrupt):
        events = _follow(stream, trackers, rules, fitted)
        with closing(events):
            for event in events:
                _publish(event, log)
                if event.kind == "mismatch":
                    return False
                if event.kind == "departure" and rules.fail_on_departure:
                    return False

    # Without this, a watch that could not check anything would pass for one that found no fault.
    for tracker in trackers.values():
        if rules.expected and tracker.has_seen_work and not tracker.has_named_work:
            sampling.warn(
                f"the work of GPU {tracker.gpu.number} was never named, so --expect could not "
                "check it; --fail-on-change needs no name"
            )
    return True


def _follow(
    stream: Stream, trackers: dict[Gpu, Tracker], rules: WatchRules, fitted: Parameters | None
) -> Generator[WatchEvent, None, None]:
    """Yield the events of all GPUs, each with the terminal cleared for it."""
    screen = Screen()
    try:
        for gpu, reading in stream:
            if gpu not in trackers:
                trackers[gpu] = Tracker(gpu, rules, fitted)
                screen.clear()
            for event in trackers[gpu].add(reading):
                screen.clear()
                yield event
            screen.draw(trackers.values())
    finally:
        screen.clear()
    for tracker in trackers.values():
        yield from tracker.finish()


def _publish(event: WatchEvent, log: Path | None) -> None:
    text = str(event)
    if log is not None:
        text += f"\n  audit head {event.observation.append_to(log).head_hash}"
    print(text, flush=True)
