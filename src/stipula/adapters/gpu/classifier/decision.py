"""The verdict, with its reasons."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from stipula.adapters.gpu.classifier.evidence import BURST_PCT, BURST_WATTS, Evidence, gather
from stipula.adapters.gpu.classifier.features import summarise
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.classifier.signals import RESTING_PCT, SIGNALS
from stipula.adapters.gpu.telemetry.reading import Reading

Workload = Literal["TRAINING", "INFERENCE", "IDLE", "UNKNOWN"]

_LOWEST_CONFIDENCE = 0.55
_HIGHEST_IDLE_WATTS = 250.0  # about twice what an H100 draws with a CUDA context open
_LIGHTEST_WORK_PCT = 15.0
_FEWEST_READINGS = 3
_SHORTEST_SECONDS = 3.5
_WIDEST_SPACING_SECONDS = 15.0
_MOST_REST_TO_WORK = 3.0  # power lags behind utilisation, so a burst may show a reading late
_BRIEF = f"readings span under {_SHORTEST_SECONDS:g} s"


@dataclass(frozen=True)
class Decision:
    workload: Workload
    confidence: float
    reasons: list[str]


@dataclass(frozen=True)
class Verdict(Decision):
    features: Mapping[str, float]


def classify(readings: Sequence[Reading], parameters: Parameters) -> Verdict:
    evidence = gather(readings)
    decision = decide(evidence, parameters)
    features = {**summarise(readings), **(evidence.signals if evidence else {})}
    rounded = {name: round(float(value), 4) + 0.0 for name, value in features.items()}  # no -0.0
    return Verdict(decision.workload, round(decision.confidence, 4), decision.reasons, rounded)


def decide(evidence: Evidence | None, parameters: Parameters) -> Decision:
    if evidence is None:
        return Decision("UNKNOWN", 0.0, ["utilisation is missing from every reading"])
    unlike = _unlike_idle(evidence) if evidence.is_idle else _unlike_work(evidence, parameters)
    if doubt := _too_little(evidence) or unlike:
        return Decision("UNKNOWN", 0.0, [doubt, *_extent(evidence)])
    return _idle(evidence, parameters) if evidence.is_idle else _weigh(evidence, parameters)


def _too_little(evidence: Evidence) -> str | None:
    if evidence.readings < _FEWEST_READINGS:
        return f"utilisation was read under {_FEWEST_READINGS} times: too short to tell"
    if _is_brief(evidence) and evidence.peak_utilization > RESTING_PCT:
        return f"{_BRIEF}: too short to tell what work this is"
    return None


def _is_brief(evidence: Evidence) -> bool:
    return evidence.seconds < _SHORTEST_SECONDS


def _unlike_idle(evidence: Evidence) -> str | None:
    watts = evidence.resting_watts
    if watts is not None and watts > _HIGHEST_IDLE_WATTS:
        return f"no utilisation, yet power {watts:.0f} W > {_HIGHEST_IDLE_WATTS:g} W: not idle"
    return None


def _unlike_work(evidence: Evidence, parameters: Parameters) -> str | None:
    watts, resting = evidence.working_watts, evidence.resting_watts
    low, high = parameters.working_watts
    if watts is not None and not low <= watts <= high:
        return f"power at work {watts:.0f} W is outside {low:g}-{high:g} W: unlike any known work"
    if watts is not None and resting is not None and resting > _MOST_REST_TO_WORK * watts:
        return f"power is {resting:.0f} W at rest but {watts:.0f} W at work: unlike any known work"
    if evidence.peak_utilization < _LIGHTEST_WORK_PCT:
        return (
            f"peak utilisation {evidence.peak_utilization:.0f}% < {_LIGHTEST_WORK_PCT:g}%: "
            "not idle, but as light as driving a display"
        )
    if evidence.spacing > _WIDEST_SPACING_SECONDS:
        return (
            f"readings are {evidence.spacing:.0f} s apart > {_WIDEST_SPACING_SECONDS:g} s: "
            "at work, but too sparse to tell training from inference"
        )
    if evidence.distinct_readings < _FEWEST_READINGS * evidence.busy_stretches:
        return "at work, but the readings hardly ever change: a stuck sensor, or nothing to go by"
    return None


def _idle(evidence: Evidence, parameters: Parameters) -> Decision:
    mean = f"mean utilisation {evidence.mean_utilization:.1f}% <= idle threshold {RESTING_PCT:g}%"
    calm = f"no burst of utilisation >= {BURST_PCT:g}% that drew {BURST_WATTS:g} W more"
    confidence = parameters.idle_confidence * (1 - evidence.busy_stretches / evidence.stretches)
    if _is_brief(evidence):
        pause = f"{_BRIEF}: this may be a pause between requests"
        return Decision("IDLE", min(confidence, parameters.highest_confidence), [mean, pause])
    return Decision("IDLE", confidence, [mean, *(_extent(evidence) or [calm])])


def _weigh(evidence: Evidence, parameters: Parameters) -> Decision:
    score = parameters.score(evidence.signals)
    confidence = min(1 / (1 + math.exp(-abs(score))), parameters.highest_confidence)
    workload = _side(score)
    votes = sorted(parameters.votes(evidence.signals).items(), key=lambda vote: -abs(vote[1]))
    reasons = [
        _explain(name, evidence.signals[name], parameters.terms[name].threshold, vote)
        for name, vote in votes
    ]
    reasons += (
        f"{SIGNALS[name].title} could not be measured, and has no vote"
        for name in parameters.terms
        if name not in evidence.signals
    )
    reasons.append(
        f"score {score:+.2f} with bias {parameters.bias:+.2f}: above 0 is training, below inference"
    )
    if confidence < _LOWEST_CONFIDENCE:
        weak = f"at work, but {workload.lower()} is only {confidence:.1%} likely"
        reasons.insert(0, f"{weak} < {_LOWEST_CONFIDENCE:.0%}")
        workload = "UNKNOWN"
    return Decision(workload, confidence, reasons + _extent(evidence))


def _side(score: float) -> Workload:
    return "TRAINING" if score > 0 else "INFERENCE"


def _explain(name: str, value: float, threshold: float, vote: float) -> str:
    signal = SIGNALS[name]
    comparison = f"{'>' if value > threshold else '<='} threshold {threshold:.3g}{signal.unit}"
    effect = f"{vote:+.2f}, toward {_side(vote).lower()}" if round(vote, 2) else "no weight"
    return f"{signal.title} {value:.3g}{signal.unit} {comparison}: {effect}"


def _extent(evidence: Evidence) -> list[str]:
    if evidence.busy_stretches in (0, evidence.stretches):
        return []
    return [f"at work in {evidence.busy_stretches} of {evidence.stretches} stretches of the log"]
