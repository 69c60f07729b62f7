"""Fits a logistic regression for each view of a log."""

from collections.abc import Sequence
from statistics import fmean

from stipula.adapters.gpu.fitted import folds
from stipula.adapters.gpu.fitted.corpus import Window
from stipula.adapters.gpu.fitted.margins import find_band
from stipula.adapters.gpu.fitted.measures import VIEWS, View
from stipula.adapters.gpu.fitted.parameters import AnswerBand, Parameters, Scorer, SignalWeight
from stipula.adapters.gpu.fitted.scoring import find_doubt
from stipula.adapters.gpu.fitted.signals import SIGNALS
from stipula.errors import MissingExtraError, StipulaError

_HOST_BOUND_PCT = 50.0
_UNTESTED = AnswerBand(margin=0.85, lowest_confidence=0.7, highest_confidence=0.7)
_UNTESTED_IDLE = 0.9
_PRIOR_WEIGHT = 0.25  # All recordings together weigh 1.
_INVERSE_RIDGE = 100.0
_POWER_MARGIN = 4.0
_STEADY_POINTS = 15.0


def fit(windows: Sequence[Window]) -> Parameters:
    """Fit a classifier on labelled windows, with a scorer for each view that has enough of them."""
    busy = folds.select_busy(windows)
    missing = folds.find_missing_label(busy)
    if missing:
        raise StipulaError(
            f"fitting needs at least ten seconds of a GPU at work that are labelled {missing}"
        )
    unit = folds.choose_unit(busy)
    working_watts = _find_power_range(busy)
    scorable = [window for window in busy if not find_doubt(window.measures, working_watts)]
    scorers = {}
    for view in VIEWS:
        scorer = _fit_scorer(view, scorable, unit)
        if scorer is not None:
            scorers[view.name] = scorer
    return Parameters(
        credit=sorted({window.recording.credit for window in windows} - {""}),
        scorers=scorers,
        idle_confidence=_estimate_idle_confidence(windows),
        working_watts=working_watts,
        lightest_training=_find_lightest_training(scorable),
    )


def _find_power_range(busy: Sequence[Window]) -> tuple[float, float]:
    watts = [window.measures.working_watts for window in busy if window.measures.working_watts]
    low = round(min(watts, default=0) / _POWER_MARGIN)
    high = round(max(watts, default=1000) * _POWER_MARGIN)
    return low, high


def _estimate_idle_confidence(windows: Sequence[Window]) -> float:
    resting = [window for window in windows if window.is_usual and window.is_at_rest]
    hits = sum(window.recording.label == "IDLE" for window in resting)
    if hits == 0:
        return _UNTESTED_IDLE
    # Laplace's rule of succession gives the chance of one more hit.
    return min(round((hits + 1) / (len(resting) + 2), 3), 0.99)


def _find_lightest_training(windows: Sequence[Window]) -> float:
    """Light, steady work may be named training only if the fit has seen serving of that kind."""
    for window in windows:
        is_serving = window.recording.label == "INFERENCE" and window.is_usual
        is_light = window.measures.median_utilization < _HOST_BOUND_PCT
        if is_serving and is_light and _is_steady(window):
            return 0
    return _HOST_BOUND_PCT


def _fit_scorer(view: View, scorable: Sequence[Window], unit: str | None) -> Scorer | None:
    """Fit the regression of one view, and find its margins on recordings that are held out.

    With no `unit`, nothing can be held out, and the margins are untested.
    """
    windows = [window for window in scorable if _informs(view, window)]
    if not view.signals or not windows:
        return None
    if unit is None and folds.find_missing_label(windows):
        return None
    weights = folds.weigh(windows, unit or "file")
    centres = {name: _find_centre(name, weights) for name in view.signals}
    slopes = _fit_slopes(centres, weights)
    terms = _make_terms(centres, slopes)
    if unit is None:
        return Scorer(terms=terms, bands=dict.fromkeys(folds.KINDS_OF_WORK, _UNTESTED))

    scores = _score_held_out(windows, unit, centres, slopes)
    bands = {}
    for label in folds.KINDS_OF_WORK:
        # A window of another view may speak against a class here, but never for it.
        witnesses = {
            window: score
            for window, score in scores.items()
            if window.recording.label != label or window.measures.view == view
        }
        band = find_band(label, witnesses, unit)
        if band is not None:
            bands[label] = band
    return Scorer(terms=terms, bands=bands)


def _score_held_out(
    windows: list[Window], unit: str, centres: dict[str, float], slopes: list[float]
) -> dict[Window, float]:
    """Score each window by a fit without its unit, scaled like the fit that has `slopes`."""
    scores = {}
    for fold in folds.make_folds(windows, unit):
        own_slopes = _fit_slopes(centres, folds.weigh(fold.fitted, unit))
        # A margin carries over only between scores of one scale.
        scale = sum(map(abs, slopes)) / (sum(map(abs, own_slopes)) or 1)
        scorer = Scorer(terms=_make_terms(centres, [slope * scale for slope in own_slopes]))
        for window in fold.held_out:
            scores[window] = scorer.compute_score(window.measures.signals)
    return scores


def _informs(view: View, window: Window) -> bool:
    """Tell whether a window is like enough to a view to be used in fitting it."""
    own = window.measures.view
    if own.power != view.power or own.is_brief != view.is_brief:
        return False
    if view.is_saturated:
        # Few recordings are saturated, and any steady work shows how calm its class's power gets.
        return _is_steady(window)
    # Few serve below saturation, so saturated serving stands in for the steady kind.
    return not own.is_saturated or window.recording.label == "INFERENCE"


def _is_steady(window: Window) -> bool:
    return window.measures.signals.get("util_swing_points", 0) < _STEADY_POINTS


def _find_centre(name: str, weights: dict[Window, float]) -> float:
    windows = [window for window in weights if name in window.levels]
    if not windows:
        return 0.0
    levels = [window.levels[name] for window in windows]
    return fmean(levels, [weights[window] for window in windows])


def _fit_slopes(centres: dict[str, float], weights: dict[Window, float]) -> list[float]:
    """Fit a logistic regression with no bias, so that a missing signal cannot hint at a class."""
    try:
        from sklearn.linear_model import LogisticRegression
    except ImportError as error:
        raise MissingExtraError("Fitting a classifier", "fit") from error
    rows = []
    is_training = []
    row_weights = []
    for window, weight in weights.items():
        rows.append([window.levels.get(name, centre) - centre for name, centre in centres.items()])
        is_training.append(window.recording.label == "TRAINING")
        row_weights.append(weight / 2)
    # The prior: for each signal, two textbook windows that differ from the average in it alone.
    for place, name in enumerate(centres):
        for step in (1.0, -1.0):
            row = [0.0] * len(centres)
            row[place] = step
            rows.append(row)
            is_training.append(step * SIGNALS[name].leaning > 0)
            row_weights.append(_PRIOR_WEIGHT / 2 / len(centres))
    # Newton's method converges fully, so that every machine rounds to the same parameters.
    model = LogisticRegression(
        C=_INVERSE_RIDGE, fit_intercept=False, solver="newton-cholesky", tol=1e-10
    )
    model.fit(rows, is_training, sample_weight=row_weights)
    return list(model.coef_[0].tolist())


def _make_terms(centres: dict[str, float], slopes: list[float]) -> dict[str, SignalWeight]:
    terms = {}
    for name, slope in zip(centres, slopes, strict=True):
        threshold = SIGNALS[name].to_value(centres[name])
        terms[name] = SignalWeight(threshold=round(threshold, 3), weight=round(slope, 3))
    return terms
