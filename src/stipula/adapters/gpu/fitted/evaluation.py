"""Tests a fit on windows that neither its weights nor its margins have seen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from stipula.adapters.gpu.evidence.load import judge_rest
from stipula.adapters.gpu.evidence.verdict import Verdict
from stipula.adapters.gpu.fitted.corpus import LABELS, LOG_KINDS, Window
from stipula.adapters.gpu.fitted.fitting import fit
from stipula.adapters.gpu.fitted.folds import choose_unit, make_folds
from stipula.adapters.gpu.fitted.measures import WINDOW_SECONDS
from stipula.adapters.gpu.fitted.scoring import judge_by_score

_CONFIDENCE_BINS = 10


class Answer(NamedTuple):
    """A verdict, beside the label of the readings that it is for."""

    label: str
    verdict: Verdict

    @property
    def is_right(self) -> bool:
        return self.verdict.workload == self.label


@dataclass(frozen=True)
class ClassScores:
    """How the windows of one class fared, and how good the answers that name it were."""

    windows: int
    answered: int
    """The number of its windows that got any answer but UNKNOWN."""
    answers: int
    right: int
    calibration_error: float
    """The mean gap between the confidence of the answers and their share that was right."""


def report_held_out(windows: Sequence[Window]) -> str:
    """Tabulate the scores for each kind of log, with the largest unit held out that can be."""
    unit = choose_unit(windows)
    if unit is None:
        return "Not tested: that takes two recordings each of training and inference."
    answers: dict[str, list[Answer]] = {kind: [] for kind in LOG_KINDS}
    for fold in make_folds(windows, unit):
        parameters = fit(fold.fitted)
        for window in fold.held_out:
            if window.seconds != WINDOW_SECONDS:
                continue
            # The processes in a recording are left out, since it is the fit that is being tested.
            if window.is_at_rest:
                verdict = judge_rest(window.readings)
            else:
                verdict = judge_by_score(window.measures, parameters)
            answers[window.kind].append(Answer(window.recording.label, verdict))
    return f"With {unit}s held out:\n{format_scores(answers)}"


def score_class(answers: Sequence[Answer], label: str) -> ClassScores:
    own = [answer for answer in answers if answer.label == label]
    naming = [answer for answer in answers if answer.verdict.workload == label]
    gaps_by_bin: dict[int, float] = defaultdict(float)
    for answer in naming:
        confidence = answer.verdict.confidence
        gaps_by_bin[int(confidence * _CONFIDENCE_BINS)] += confidence - answer.is_right
    return ClassScores(
        windows=len(own),
        answered=sum(answer.verdict.workload != "UNKNOWN" for answer in own),
        answers=len(naming),
        right=sum(answer.is_right for answer in naming),
        calibration_error=sum(map(abs, gaps_by_bin.values())) / max(len(naming), 1),
    )


def format_scores(answers_by_name: Mapping[str, Sequence[Answer]]) -> str:
    lines = [f"{'':<44}{'class':<11}{'right of answers':>18}{'answered':>10}{'calibration':>13}"]
    for name, answers in answers_by_name.items():
        if not answers:
            continue
        share = fmean(answer.verdict.workload != "UNKNOWN" for answer in answers)
        title = f"{name}, {share:.0%} answered"
        for label in LABELS:
            lines.append(f"{title:<44}{_format_class(label, score_class(answers, label))}")
            title = ""
    return "\n".join(lines)


def _format_class(label: str, scores: ClassScores) -> str:
    right = f"{scores.right}/{scores.answers}"
    precision = "-"
    calibration = "-"
    answered = "-"
    if scores.answers:
        precision = f"{scores.right / scores.answers:.1%}"
        calibration = f"{scores.calibration_error:.3f}"
    if scores.windows:
        answered = f"{scores.answered / scores.windows:.0%}"
    return f"{label.lower():<11}{right:>11}{precision:>7}{answered:>10}{calibration:>13}"
