"""Scores the classifier on windows that neither its fit nor its margins have seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from stipula.adapters.gpu.classifier.corpus import LABELS, LOG_KINDS, Window
from stipula.adapters.gpu.classifier.decision import Verdict, decide
from stipula.adapters.gpu.classifier.fitting import UNITS, can_hold_out, fit, folds
from stipula.adapters.gpu.classifier.measures import WINDOW_SECONDS

_CONFIDENCE_BINS = 10


class JudgedWindow(NamedTuple):
    window: Window
    verdict: Verdict

    @property
    def is_right(self) -> bool:
        return self.verdict.workload == self.window.recording.label


@dataclass(frozen=True)
class ClassScores:
    """Of one class: its windows, and the answers that name it."""

    windows: int
    answered: int
    """Its windows that got any answer but UNKNOWN."""
    answers: int
    right: int
    calibration_error: float
    """The mean gap between the confidence of the answers and their share that was right."""

    @property
    def precision(self) -> float | None:
        return self.right / self.answers if self.answers else None


def held_out(
    windows: Sequence[Window], unit: str, support: Sequence[Window] = ()
) -> list[JudgedWindow]:
    """Fits anew without each source, group or file. `support` joins each fit, and is not tested."""
    judged: list[JudgedWindow] = []
    for rest, held in folds(windows, unit):
        parameters = fit([*rest, *support])
        judged += (JudgedWindow(window, decide(window.measures, parameters)) for window in held)
    return judged


def of_kind(
    judged: Iterable[JudgedWindow], kind: str, seconds: int = WINDOW_SECONDS
) -> list[JudgedWindow]:
    return [each for each in judged if (each.window.kind, each.window.seconds) == (kind, seconds)]


def score(judged: Sequence[JudgedWindow], label: str) -> ClassScores:
    own = [each for each in judged if each.window.recording.label == label]
    answers = [each for each in judged if each.verdict.workload == label]
    gaps = defaultdict(list)
    for each in answers:
        confidence = each.verdict.confidence
        gaps[int(confidence * _CONFIDENCE_BINS)].append(confidence - each.is_right)
    return ClassScores(
        windows=len(own),
        answered=sum(each.verdict.workload != "UNKNOWN" for each in own),
        answers=len(answers),
        right=sum(each.is_right for each in answers),
        calibration_error=sum(abs(sum(gap)) for gap in gaps.values()) / max(len(answers), 1),
    )


def score_table(rows: Iterable[tuple[str, Sequence[JudgedWindow]]]) -> str:
    lines = [f"{'':<44}{'class':<11}{'right of answers':>18}{'answered':>10}{'calibration':>13}"]
    for name, judged in rows:
        share = fmean(each.verdict.workload != "UNKNOWN" for each in judged)
        title = f"{name}, {share:.0%} answered"
        for label in LABELS:
            scores = score(judged, label)
            right = f"{scores.right}/{scores.answers}"
            precision = "-" if scores.precision is None else f"{scores.precision:.1%}"
            answered = f"{scores.answered / scores.windows:.0%}" if scores.windows else "-"
            error = f"{scores.calibration_error:.3f}" if scores.answers else "-"
            cells = f"{label.lower():<11}{right:>11}{precision:>7}{answered:>10}{error:>13}"
            lines.append(f"{title:<44}{cells}")
            title = ""
    return "\n".join(lines)


def held_out_table(windows: Sequence[Window]) -> str:
    """The scores for each kind of log, with the largest unit held out that there are enough of."""
    unit = next((unit for unit in UNITS if can_hold_out(windows, unit)), None)
    if unit is None:
        return "Not tested: that takes two recordings each of training and inference."
    judged = held_out(windows, unit)
    rows = [(kind, some) for kind in LOG_KINDS if (some := of_kind(judged, kind))]
    return f"With {unit}s held out:\n{score_table(rows)}"
