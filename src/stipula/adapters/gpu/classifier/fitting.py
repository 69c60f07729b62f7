"""Fits the score: a logistic regression, drawn toward what physics expects, then calibrated."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from stipula.adapters.gpu.classifier.corpus import Window
from stipula.adapters.gpu.classifier.parameters import Parameters, SignalWeight
from stipula.adapters.gpu.classifier.signals import SIGNALS
from stipula.errors import MissingExtraError, StipulaError

UNITS = ("source", "group", "file")
"""What can be held out, from the hardest test to the easiest."""

_PRIOR_WEIGHT = 0.25  # of the physical expectations, against 1 for all recordings together
_INVERSE_RIDGE = 100.0
_POWER_MARGIN = 4.0
_MOST_FOLDS = 16
_UNTESTED_IDLE = 0.9
_UNTESTED = (1.0, 0.7)  # sharpness and highest confidence, when nothing can be held out


def fit(windows: Sequence[Window]) -> Parameters:
    busy = _busy(windows)
    if missing := _missing_label(busy):
        raise StipulaError(
            f"fitting needs at least ten seconds of a GPU at work that are labelled {missing}"
        )
    unit = next((unit for unit in UNITS if can_hold_out(busy, unit)), None)
    raw = _uncalibrated(busy)
    sharpness, highest = _calibration(busy, unit) if unit else _UNTESTED
    quiet = [window.recording.label == "IDLE" for window in windows if window.evidence.is_idle]
    watts = [w.evidence.working_watts for w in busy if w.evidence.working_watts]
    return Parameters(
        credit=sorted({window.recording.credit for window in windows} - {""}),
        terms={
            name: SignalWeight(
                threshold=round(term.threshold, 3), weight=round(term.weight * sharpness, 3)
            )
            for name, term in raw.terms.items()
        },
        bias=round(raw.bias * sharpness, 3),
        highest_confidence=highest,
        idle_confidence=_succession(sum(quiet), len(quiet)) if any(quiet) else _UNTESTED_IDLE,
        working_watts=(
            round(min(watts, default=0) / _POWER_MARGIN),
            round(max(watts, default=1000) * _POWER_MARGIN),
        ),
    )


def folds(windows: Sequence[Window], unit: str) -> Iterator[tuple[list[Window], list[Window]]]:
    """Windows to fit on and windows to test, such that no source, group or file is in both."""
    keys = sorted({(w.recording.label, getattr(w.recording, unit)) for w in windows})
    names = list(dict.fromkeys(name for _, name in keys))
    for fold in range(min(_MOST_FOLDS, len(names))):
        held = set(names[fold::_MOST_FOLDS])
        yield (
            [window for window in windows if getattr(window.recording, unit) not in held],
            [window for window in windows if getattr(window.recording, unit) in held],
        )


def can_hold_out(windows: Sequence[Window], unit: str) -> bool:
    """Whether every fold leaves both kinds of work to fit on."""
    return not any(_missing_label(_busy(rest)) for rest, _ in folds(windows, unit))


def _busy(windows: Sequence[Window]) -> list[Window]:
    return [w for w in windows if w.recording.label != "IDLE" and not w.evidence.is_idle]


def _missing_label(busy: Sequence[Window]) -> str | None:
    labels = {window.recording.label for window in busy}
    return next((label for label in ("TRAINING", "INFERENCE") if label not in labels), None)


def _succession(hits: int, trials: int) -> float:
    """Laplace's rule: the chance of one more hit."""
    return min(round((hits + 1) / (trials + 2), 3), 0.99)


def _weights(busy: Sequence[Window]) -> list[float]:
    """Equal for both classes and, within each, for every group however long it was recorded."""
    keys = [(window.recording.label, window.recording.group) for window in busy]
    sizes = Counter(keys)
    groups = Counter(label for label, _ in sizes)
    return [0.5 / groups[label] / sizes[label, group] for label, group in keys]


def _is_training(busy: Sequence[Window]) -> list[bool]:
    return [window.recording.label == "TRAINING" for window in busy]


def _uncalibrated(busy: Sequence[Window]) -> Parameters:
    weights, labels = _weights(busy), _is_training(busy)
    centres = {name: _centre(name, busy, weights) for name in SIGNALS}
    rows = [_centred(window.evidence.signals, centres) for window in busy]
    # The prior: for each signal, two textbook windows that differ from the average in it alone.
    for name, signal in SIGNALS.items():
        for step in (1.0, -1.0):
            rows.append([step if other == name else 0.0 for other in SIGNALS])
            labels.append(step * signal.leaning > 0)
            weights.append(_PRIOR_WEIGHT / 2 / len(SIGNALS))
    slopes, bias = _regress(rows, labels, weights, has_bias=True)
    terms = {
        name: SignalWeight(threshold=signal.value_at(centres[name]), weight=slope)
        for (name, signal), slope in zip(SIGNALS.items(), slopes, strict=True)
    }
    return Parameters(
        credit=[],
        terms=terms,
        bias=bias,
        highest_confidence=1,
        idle_confidence=1,
        working_watts=(0, 0),
    )


def _centre(name: str, busy: Sequence[Window], weights: Sequence[float]) -> float:
    known = [
        (SIGNALS[name].level(window.evidence.signals[name]), weight)
        for window, weight in zip(busy, weights, strict=True)
        if name in window.evidence.signals
    ]
    return fmean([level for level, _ in known], [weight for _, weight in known]) if known else 0.0


def _centred(signals: Mapping[str, float], centres: Mapping[str, float]) -> list[float]:
    """A missing signal stands at its centre, where it cannot hint at the label."""
    return [
        signal.level(signals[name]) - centres[name] if name in signals else 0.0
        for name, signal in SIGNALS.items()
    ]


def _calibration(busy: Sequence[Window], unit: str) -> tuple[float, float]:
    """From held-out scores: the factor that makes them true log-odds, and a cap on confidence."""
    scores: dict[Window, float] = {}
    for rest, held in folds(busy, unit):
        parameters = _uncalibrated(rest)
        scores |= {window: parameters.score(window.evidence.signals) for window in held}
    rows = [[scores[window]] for window in busy]
    (sharpness,), _ = _regress(rows, _is_training(busy), _weights(busy), has_bias=False)
    return max(sharpness, 0.0), _highest_confidence(scores, unit)


def _highest_confidence(scores: Mapping[Window, float], unit: str) -> float:
    """Windows of one source are wrong together, so each source is one trial, however long.

    The cap is the share of the evidence that pointed the right way in the average source. However
    well a few sources agree, they say only so much about the next one.
    """
    margins = defaultdict(list)
    for window, score in scores.items():
        margin = score if window.recording.label == "TRAINING" else -score
        margins[getattr(window.recording, unit)].append(margin)
    right = fmean(
        sum(margin for margin in each if margin > 0) / (sum(map(abs, each)) or 1)
        for each in margins.values()
    )
    return min(round(right, 3), _succession(len(margins), len(margins)))


def _regress(
    rows: list[list[float]], labels: list[bool], weights: list[float], *, has_bias: bool
) -> tuple[list[float], float]:
    try:
        from sklearn.linear_model import LogisticRegression
    except ImportError as error:
        raise MissingExtraError("Fitting a classifier", "fit") from error
    # Newton's method converges fully, so that every machine rounds to the same parameters.
    model = LogisticRegression(
        C=_INVERSE_RIDGE, fit_intercept=has_bias, solver="newton-cholesky", tol=1e-10
    ).fit(rows, labels, sample_weight=weights)
    return model.coef_[0].tolist(), float(model.intercept_[0])
