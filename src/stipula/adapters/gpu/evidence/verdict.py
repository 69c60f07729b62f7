"""Defines an answer about one GPU, with the evidence for it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

Workload: TypeAlias = Literal["TRAINING", "INFERENCE", "IDLE", "UNKNOWN"]


@dataclass(frozen=True)
class Clue:
    """One thing that the readings show, and the class that it speaks for, if any."""

    signal: str
    supports: Workload
    detail: str
    decided: bool = False


@dataclass(frozen=True)
class Verdict:
    """A class, or UNKNOWN with its cause first in `evidence` and its remedies in `would_help`."""

    workload: Workload
    confidence: float
    evidence: Sequence[Clue]
    would_help: Sequence[str] = ()
    is_direct: bool = False
    """Whether the class was seen in the processes, and not inferred from the GPU's signals."""
    suspected: Workload | None = None
    """With UNKNOWN, a class that a process on the GPU showed, though perhaps on another GPU."""
    is_at_work: bool = False
    """Whether the GPU does real work, even if of an unknown kind."""
    features: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def unknown(cls, cause: str, would_help: Iterable[str], evidence: Iterable[Clue] = ()) -> Self:
        doubt = Clue("doubt", "UNKNOWN", cause, decided=True)
        return cls("UNKNOWN", 0.0, [doubt, *evidence], list(dict.fromkeys(would_help)))

    def add_evidence(self, clues: Iterable[Clue]) -> Self:
        """Return this verdict with further clues, on which it does not rest."""
        further = [replace(clue, decided=False) for clue in clues]
        return replace(self, evidence=[*self.evidence, *further])

    @property
    def reasons(self) -> list[str]:
        details = [clue.detail for clue in self.evidence]
        remedies = [f"what would help: {remedy}" for remedy in self.would_help]
        return details + remedies
