"""Answers from a fitted classifier's score, where the readings are like those it was fitted on."""

from dataclasses import replace

from stipula.adapters.gpu.evidence.load import (
    LIGHTEST_WORK_PCT,
    LONGER,
    OWN_FIT,
    PROCESSES,
    SHORTEST_SECONDS,
)
from stipula.adapters.gpu.evidence.verdict import Clue, Verdict, Workload
from stipula.adapters.gpu.fitted.measures import Measures
from stipula.adapters.gpu.fitted.parameters import Parameters, Scorer
from stipula.adapters.gpu.fitted.signals import SIGNALS

_WIDEST_SPACING_SECONDS = 15.0
_MOST_REST_TO_WORK = 3.0  # Power lags behind utilisation, so a burst may show a reading late.


def judge_by_score(measures: Measures, parameters: Parameters) -> Verdict:
    verdict = find_doubt(measures, parameters.working_watts) or _score(measures, parameters)
    return replace(verdict, features=measures.signals)


def find_doubt(measures: Measures, working_watts: tuple[float, float]) -> Verdict | None:
    """Answer UNKNOWN for readings on which no score should be trusted, and None for the rest.

    `working_watts` is the range of power in which work is like some that was fitted.
    """
    if measures.seconds < SHORTEST_SECONDS:
        cause = f"readings span under {SHORTEST_SECONDS:g} s, which is too short to tell"
        return Verdict.unknown(cause, [LONGER])
    watts = measures.working_watts
    if watts is not None:
        low, high = working_watts
        if not low <= watts <= high:
            return Verdict.unknown(f"power of {watts:.0f} W is unlike any known work", [OWN_FIT])
        resting = measures.resting_watts or 0.0
        if resting > _MOST_REST_TO_WORK * watts:
            cause = f"power is {resting:.0f} W at rest but {watts:.0f} W at work"
            return Verdict.unknown(cause, ["a check of the log's columns"])
    if measures.peak_utilization < LIGHTEST_WORK_PCT:
        return Verdict.unknown(
            "the GPU is not idle, but its work is too light to score", [PROCESSES]
        )
    if measures.spacing > _WIDEST_SPACING_SECONDS:
        cause = f"readings are {measures.spacing:.0f} s apart, which is too sparse to tell"
        return Verdict.unknown(cause, ["a reading every second"])
    if measures.is_interrupted:
        cause = "work started, stopped or paused, as any job may"
        return Verdict.unknown(cause, ["a window of two minutes"])
    return None


def _score(measures: Measures, parameters: Parameters) -> Verdict:
    remedies = _list_remedies(measures)
    scorer = parameters.get_scorer(measures.view)
    if scorer is None or not scorer.compute_votes(measures.signals):
        return Verdict.unknown("the readings show no signal that was fitted", remedies)

    score = scorer.compute_score(measures.signals)
    workload = _get_side(score)
    votes = _describe_votes(measures, scorer)
    leaning = f"the signals lean to {workload.lower()} by {abs(score):.2f}"
    band = scorer.bands.get(workload)
    if band is None:
        return Verdict.unknown(f"{leaning}, which is never reliable in such a log", remedies, votes)
    if abs(score) < band.margin:
        return Verdict.unknown(f"{leaning}, short of the margin {band.margin:.2f}", remedies, votes)
    lookalike = _find_lookalike(measures, parameters, scorer, score)
    if lookalike is not None:
        return Verdict.unknown(lookalike, remedies, votes)

    total = Clue("score", workload, f"{leaning}, past the fitted margin {band.margin:.2f}")
    evidence = [replace(clue, decided=clue.supports == workload) for clue in [*votes, total]]
    return Verdict(workload, band.compute_confidence(score), evidence)


def _find_lookalike(
    measures: Measures, parameters: Parameters, scorer: Scorer, score: float
) -> str | None:
    """Say why the other class could score the same, if it could."""
    if score > 0 and measures.median_utilization < parameters.lightest_training:
        usual = f"utilisation stays near {measures.median_utilization:.0f}%"
        return f"{usual}: the job waits for its host, which serving may do too"
    wobble_vote = scorer.compute_votes(measures.signals).get("util_wobble_pct", 0)
    if score <= 0 and score - wobble_vote >= 0:
        return "only its steady utilisation suggests serving, and training can be as steady"
    return None


def _list_remedies(measures: Measures) -> list[str]:
    remedies = []
    if measures.view.is_brief:
        remedies.append(LONGER)
    if measures.view.power != "fine":
        remedies.append("power.draw, with its decimals")
    return [*remedies, PROCESSES]


def _get_side(score: float) -> Workload:
    if score > 0:
        return "TRAINING"
    return "INFERENCE"


def _describe_votes(measures: Measures, scorer: Scorer) -> list[Clue]:
    """Put each signal's vote into words, the weightiest first."""
    votes = scorer.compute_votes(measures.signals)
    clues = []
    for name in sorted(votes, key=lambda name: -abs(votes[name])):
        signal = SIGNALS[name]
        measured = (
            f"{signal.title} is {measures.signals[name]:.3g}{signal.unit} "
            f"against a threshold of {scorer.terms[name].threshold:.3g}{signal.unit}"
        )
        if round(votes[name], 2) == 0:
            clues.append(Clue(name, "UNKNOWN", f"{measured}: no weight"))
        else:
            side = _get_side(votes[name])
            clues.append(Clue(name, side, f"{measured}: {votes[name]:+.2f}, toward {side.lower()}"))
    return clues
