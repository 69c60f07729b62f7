"""Finds the score past which a class was named rightly on recordings that were held out."""

from stipula.adapters.gpu.fitted.corpus import Window
from stipula.adapters.gpu.fitted.folds import weigh
from stipula.adapters.gpu.fitted.parameters import AnswerBand

_PRECISION = 0.95  # This is sought on held-out recordings, so that 0.9 may hold on others.
_CONFIDENCE = 0.9
_IMAGINED_WINDOWS = 10
_LEAST_WRONG = 0.005  # Otherwise a few lucky windows of one recording would open a band.
_LEAST_MARGIN = 1.0  # in log-odds


def find_band(label: str, scores: dict[Window, float], unit: str) -> AnswerBand | None:
    """Return the lowest margin past which `label` was right often enough, if there is one.

    Both classes are weighed alike. A few windows prove little, so each class starts with some
    imagined ones: half of those of `label` are past any margin, and so is half a window of the
    other class.
    """
    sign = 1 if label == "TRAINING" else -1
    weights = weigh(list(scores), unit)
    own_count = sum(window.recording.label == label for window in scores)
    other_count = len(scores) - own_count
    right = _IMAGINED_WINDOWS / 2 / (own_count + _IMAGINED_WINDOWS)
    wrong = max(0.5 / (other_count + 1), _LEAST_WRONG)
    needed = _CONFIDENCE  # This is enough until a real window is wrong.

    ordered = sorted(scores, key=lambda window: -sign * scores[window])
    margins = [round(sign * scores[window], 3) for window in ordered]
    next_margins = [*margins[1:], 0.0]
    found = None
    for window, margin, next_margin in zip(ordered, margins, next_margins, strict=False):
        if margin < _LEAST_MARGIN:
            break
        is_right = window.recording.label == label
        if is_right:
            right += weights[window] * own_count / (own_count + _IMAGINED_WINDOWS)
        else:
            wrong += weights[window]
            needed = _PRECISION
        can_end_here = margin > next_margin and (is_right or own_count < _IMAGINED_WINDOWS)
        if can_end_here and right >= needed * (right + wrong):
            found = round(max((margin + next_margin) / 2, _LEAST_MARGIN), 3)
    if found is None:
        return None
    return AnswerBand(margin=found, lowest_confidence=_CONFIDENCE, highest_confidence=_PRECISION)
