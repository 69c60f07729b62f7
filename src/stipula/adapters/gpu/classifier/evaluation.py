"""Scores the classifier on windows that neither its fit nor its calibration has seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from stipula.adapters.gpu.classifier.corpus import LABELS, Window
from stipula.adapters.gpu.classifier.decision import Decision, decide
from stipula.adapters.gpu.classifier.fitting import UNITS, can_hold_out, fit, folds

CONFIDENT = 0.7


class JudgedWindow(NamedTuple):
    window: Window
    decision: Decision

    @property
    def is_right(self) -> bool:
        return self.decision.workload == self.window.recording.label

    @property
    def is_answered(self) -> bool:
        return self.decision.workload != "UNKNOWN"


@dataclass(frozen=True)
class Scores:
    """UNKNOWN counts as a miss. Shares are of all windows."""

    recall: dict[str, float]
    unknown: float
    wrong: float
    confidently_wrong: float

    @property
    def balanced_accuracy(self) -> float:
        return fmean(self.recall.values())


def held_out(
    windows: Sequence[Window], unit: str, support: Sequence[Window] = ()
) -> list[JudgedWindow]:
    """Fits anew without each source, group or file. `support` joins each fit, and is not tested."""
    outcomes: list[JudgedWindow] = []
    for rest, held in folds(windows, unit):
        parameters = fit([*rest, *support])
        outcomes += (JudgedWindow(w, decide(w.evidence, parameters)) for w in held if w.is_whole)
    return outcomes


def score(outcomes: Sequence[JudgedWindow]) -> Scores:
    hits = {
        label: [o.is_right for o in outcomes if o.window.recording.label == label]
        for label in LABELS
    }
    wrong = [o.decision.confidence for o in outcomes if o.is_answered and not o.is_right]
    return Scores(
        recall={label: fmean(rights) for label, rights in hits.items() if rights},
        unknown=fmean(not outcome.is_answered for outcome in outcomes),
        wrong=len(wrong) / len(outcomes),
        confidently_wrong=sum(confidence >= CONFIDENT for confidence in wrong) / len(outcomes),
    )


def score_table(rows: Iterable[tuple[str, Scores]]) -> str:
    classes = (label.lower().rjust(5) for label in LABELS)
    titles = ["balanced", *classes, "unknown", "wrong", f"wrong at {CONFIDENT}+"]
    lines = [" " * 28 + "  ".join(titles)]
    for name, scores in rows:
        recalls = (f"{scores.recall[k]:.3f}" if k in scores.recall else "-" for k in LABELS)
        shares = (f"{s:.1%}" for s in (scores.unknown, scores.wrong, scores.confidently_wrong))
        cells = [f"{scores.balanced_accuracy:.3f}", *recalls, *shares]
        widths = map(len, titles)
        lines.append(f"{name:<28}" + "  ".join(map(str.rjust, cells, widths)))
    return "\n".join(lines)


def held_out_table(windows: Sequence[Window]) -> str:
    """The scores for each unit that there are enough of."""
    rows = [
        (f"{unit}s held out", score(outcomes))
        for unit in UNITS
        if can_hold_out(windows, unit) and (outcomes := held_out(windows, unit))
    ]
    untested = (
        "Not tested: that takes two recordings each of training and inference, of 30 seconds."
    )
    return score_table(rows) if rows else untested
