"""Fits a score for each view, and the margins past which it was right on held-out recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from stipula.adapters.gpu.classifier.corpus import Window
from stipula.adapters.gpu.classifier.doubts import doubt_about
from stipula.adapters.gpu.classifier.measures import VIEWS, View
from stipula.adapters.gpu.classifier.parameters import AnswerBand, Parameters, Scorer, SignalWeight
from stipula.adapters.gpu.classifier.signals import SIGNALS
from stipula.errors import MissingExtraError, StipulaError

UNITS = ("source", "group", "file")
"""What can be held out, from the hardest test to the easiest."""

_KINDS_OF_WORK = ("TRAINING", "INFERENCE")
_PRECISION = 0.95  # sought on held-out recordings, so that 0.9 may hold on others
_CONFIDENCE = 0.9
_IMAGINED = 10
_LEAST_WRONG = 0.005  # or a few lucky windows of one recording would open a band
_HOST_BOUND_PCT = 50.0
_LEAST_MARGIN = 1.0  # in log-odds
_UNTESTED = AnswerBand(margin=0.85, lowest_confidence=0.7, highest_confidence=0.7)
_UNTESTED_IDLE = 0.9
_PRIOR_WEIGHT = 0.25  # of the physical expectations, against 1 for all recordings together
_INVERSE_RIDGE = 100.0
_POWER_MARGIN = 4.0
_STEADY_POINTS = 15.0
_FULL_SOURCE = 30  # windows; a source with fewer weighs less
_MOST_FOLDS = 16


def fit(windows: Sequence[Window]) -> Parameters:
    busy = _busy(windows)
    if missing := _missing_label(busy):
        raise StipulaError(
            f"fitting needs at least ten seconds of a GPU at work that are labelled {missing}"
        )
    unit = next((unit for unit in UNITS if can_hold_out(busy, unit)), None)
    usual = [window for window in windows if window.is_usual]
    quiet = [window.recording.label == "IDLE" for window in usual if window.measures.is_idle]
    watts = [w.measures.working_watts for w in busy if w.measures.working_watts]
    working_watts = (
        round(min(watts, default=0) / _POWER_MARGIN),
        round(max(watts, default=1000) * _POWER_MARGIN),
    )
    judged = [window for window in busy if not doubt_about(window.measures, working_watts)]
    scorers = {view.name: _scorer(view, judged, unit) for view in VIEWS if view.signals}
    has_seen_host_bound_serving = any(
        window.recording.label == "INFERENCE"
        and window.is_usual
        and _is_steady(window)
        and window.measures.median_utilization < _HOST_BOUND_PCT
        for window in judged
    )
    return Parameters(
        credit=sorted({window.recording.credit for window in windows} - {""}),
        scorers={name: scorer for name, scorer in scorers.items() if scorer},
        idle_confidence=_succession(sum(quiet), len(quiet)) if any(quiet) else _UNTESTED_IDLE,
        working_watts=working_watts,
        lightest_training=0 if has_seen_host_bound_serving else _HOST_BOUND_PCT,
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
    return not any(_missing_label(rest) for rest, _ in folds(_busy(windows), unit))


def _busy(windows: Sequence[Window]) -> list[Window]:
    return [w for w in windows if w.recording.label != "IDLE" and not w.measures.is_idle]


def _missing_label(busy: Sequence[Window]) -> str | None:
    labels = {window.recording.label for window in busy}
    return next((label for label in _KINDS_OF_WORK if label not in labels), None)


def _succession(hits: int, trials: int) -> float:
    """Laplace's rule: the chance of one more hit."""
    return min(round((hits + 1) / (trials + 2), 3), 0.99)


def _scorer(view: View, busy: Sequence[Window], unit: str | None) -> Scorer | None:
    windows = [window for window in busy if _informs(view, window)]
    if not windows or (unit is None and _missing_label(windows)):
        return None
    weights = _weights(windows, unit or "file")
    centres = {name: _centre(name, weights) for name in view.signals}
    slopes = _slopes(centres, weights)
    terms = _terms(centres, slopes)
    if unit is None:
        return Scorer(terms=terms, bands=dict.fromkeys(_KINDS_OF_WORK, _UNTESTED))
    scores: dict[Window, float] = {}
    for rest, held in folds(windows, unit):
        # A margin carries over only between scores of one scale.
        own = _slopes(centres, _weights(rest, unit))
        scale = sum(map(abs, slopes)) / (sum(map(abs, own)) or 1)
        scorer = Scorer(terms=_terms(centres, [slope * scale for slope in own]))
        scores |= {window: scorer.score(window.measures.signals) for window in held}
    bands = {label: _band(label, _witnesses(view, label, scores), unit) for label in _KINDS_OF_WORK}
    return Scorer(terms=terms, bands={label: band for label, band in bands.items() if band})


def _informs(view: View, window: Window) -> bool:
    """Few sources are saturated, so any steady work shows how calm its class's power gets.

    Few serve below saturation, so there saturated serving stands in for the steady kind.
    """
    own = window.measures.view
    if (own.power, own.is_brief) != (view.power, view.is_brief):
        return False
    if view.is_saturated:
        return _is_steady(window)
    return not own.is_saturated or window.recording.label == "INFERENCE"


def _is_steady(window: Window) -> bool:
    return window.measures.signals.get("util_swing_points", 0) < _STEADY_POINTS


def _weights(windows: Sequence[Window], unit: str) -> dict[Window, float]:
    """Each class weighs 1 in all. Windows of a source are wrong together, so length adds little."""
    keys = {w: (w.recording.label, getattr(w.recording, unit)) for w in windows}
    sizes = Counter(keys.values())
    totals: Counter[str] = Counter()
    for (label, _), size in sizes.items():
        totals[label] += min(size, _FULL_SOURCE)
    return {w: min(1, _FULL_SOURCE / sizes[key]) / totals[key[0]] for w, key in keys.items()}


def _witnesses(view: View, label: str, scores: dict[Window, float]) -> dict[Window, float]:
    """A window of another view may speak against a class here, but never for it."""
    return {
        window: score
        for window, score in scores.items()
        if window.recording.label != label or window.measures.view == view
    }


def _band(label: str, scores: dict[Window, float], unit: str) -> AnswerBand | None:
    """The lowest margin past which `label` was right often enough, were both classes as common.

    A few windows prove little. So each class starts with some imagined ones: of its own, half are
    past any margin, and of the other class half of one is.
    """
    sign = 1 if label == "TRAINING" else -1
    weights = _weights(list(scores), unit)
    own = sum(window.recording.label == label for window in scores)
    others = len(scores) - own
    right, wrong = _IMAGINED / 2 / (own + _IMAGINED), max(0.5 / (others + 1), _LEAST_WRONG)
    ordered = sorted(scores, key=lambda window: -sign * scores[window])
    margins = [round(sign * scores[window], 3) for window in ordered]
    found, needed = None, _CONFIDENCE  # enough until a real window is wrong
    for window, margin, following in zip(ordered, margins, [*margins[1:], 0.0], strict=False):
        if margin < _LEAST_MARGIN:
            break
        if is_right := window.recording.label == label:
            right += weights[window] * own / (own + _IMAGINED)
        else:
            wrong, needed = wrong + weights[window], _PRECISION
        is_edge = margin > following and (is_right or own < _IMAGINED)
        if is_edge and right >= needed * (right + wrong):
            found = round(max((margin + following) / 2, _LEAST_MARGIN), 3)
    if found is None:
        return None
    return AnswerBand(margin=found, lowest_confidence=_CONFIDENCE, highest_confidence=_PRECISION)


def _slopes(centres: dict[str, float], weighted: dict[Window, float]) -> list[float]:
    """A logistic regression with no bias, so that missing signals cannot hint at a class."""
    try:
        from sklearn.linear_model import LogisticRegression
    except ImportError as error:
        raise MissingExtraError("Fitting a classifier", "fit") from error
    rows = [[w.levels.get(name, mid) - mid for name, mid in centres.items()] for w in weighted]
    labels = [window.recording.label == "TRAINING" for window in weighted]
    weights = [weight / 2 for weight in weighted.values()]
    # The prior: for each signal, two textbook windows that differ from the average in it alone.
    for name in centres:
        for step in (1.0, -1.0):
            rows.append([step if other == name else 0.0 for other in centres])
            labels.append(step * SIGNALS[name].leaning > 0)
            weights.append(_PRIOR_WEIGHT / 2 / len(centres))
    # Newton's method converges fully, so that every machine rounds to the same parameters.
    model = LogisticRegression(
        C=_INVERSE_RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-10
    ).fit(rows, labels, sample_weight=weights)
    return list(model.coef_[0].tolist())


def _terms(centres: dict[str, float], slopes: list[float]) -> dict[str, SignalWeight]:
    return {
        name: SignalWeight(threshold=round(SIGNALS[name].value_at(mid), 3), weight=round(slope, 3))
        for (name, mid), slope in zip(centres.items(), slopes, strict=True)
    }


def _centre(name: str, weighted: dict[Window, float]) -> float:
    known = [(w.levels[name], weight) for w, weight in weighted.items() if name in w.levels]
    return fmean([level for level, _ in known], [weight for _, weight in known]) if known else 0.0
