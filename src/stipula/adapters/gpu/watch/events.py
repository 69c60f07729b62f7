"""Defines what a watch is told to look for, and what it reports."""

from dataclasses import dataclass
from typing import Literal

from stipula.adapters.gpu.observation import Observation


@dataclass(frozen=True)
class WatchRules:
    window: float = 30.0
    expected: frozenset[str] = frozenset()
    """If this names no class, nothing is a mismatch."""
    sustain: float = 60.0
    fail_on_departure: bool = False


@dataclass(frozen=True)
class WatchEvent:
    """A new class, a departure from earlier behaviour, or a class that was not expected."""

    kind: Literal["change", "departure", "mismatch"]
    elapsed: float
    observation: Observation
    text: str

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.elapsed), 60)
        hours, minutes = divmod(minutes, 60)
        return (
            f"+{hours:02}:{minutes:02}:{seconds:02} GPU {self.observation.gpu.number}: {self.text}"
        )
