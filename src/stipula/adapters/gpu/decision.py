"""Decides what a GPU is doing, from the strongest evidence that its readings hold."""

from collections.abc import Sequence
from dataclasses import replace

from stipula.adapters.gpu.evidence import load
from stipula.adapters.gpu.evidence.features import compute_features
from stipula.adapters.gpu.evidence.hints import find_hints
from stipula.adapters.gpu.evidence.history import collect_histories
from stipula.adapters.gpu.evidence.processes import find_pause, judge_work
from stipula.adapters.gpu.evidence.verdict import Verdict
from stipula.adapters.gpu.fitted.measures import measure_work
from stipula.adapters.gpu.fitted.parameters import Parameters
from stipula.adapters.gpu.fitted.scoring import judge_by_score
from stipula.adapters.gpu.telemetry.reading import Reading, list_known_values

_FEWEST_READINGS = 3
_DECIMALS = 4  # as in WorkloadTruth's audit log


def classify(readings: Sequence[Reading], fitted: Parameters | None = None) -> Verdict:
    """Name the work of one GPU.

    A classifier that was `fitted` on the user's own fleet is asked only where the processes give
    no answer.
    """
    verdict = _decide(readings, fitted).add_evidence(find_hints(readings))
    features = {**compute_features(readings), **verdict.features}
    # Adding zero turns -0.0 into 0.0.
    rounded = {name: round(float(value), _DECIMALS) + 0.0 for name, value in features.items()}
    return replace(verdict, confidence=round(verdict.confidence, _DECIMALS), features=rounded)


def _decide(all_readings: Sequence[Reading], fitted: Parameters | None) -> Verdict:
    fault = all_readings[-1].fault
    if fault is not None:
        return Verdict.unknown(
            fault, ["a GPU that this user may open, and that is not in MIG mode"]
        )
    readings = [reading for reading in all_readings if reading.utilization is not None]
    if not readings:
        return Verdict.unknown("utilisation is missing from every reading", ["utilization.gpu"])
    if len(readings) < _FEWEST_READINGS:
        cause = f"utilisation was read under {_FEWEST_READINGS} times, which is too short to tell"
        return Verdict.unknown(cause, [load.LONGER])

    if load.is_at_rest(readings):
        return _decide_rest(readings, fitted)
    verdict = _decide_work(readings, fitted).add_evidence(load.describe_load(readings))
    peak = max(list_known_values(readings, "utilization"))
    return replace(verdict, is_at_work=peak >= load.LIGHTEST_WORK_PCT)


def _decide_rest(readings: Sequence[Reading], fitted: Parameters | None) -> Verdict:
    verdict = find_pause(collect_histories(readings)) or load.judge_rest(readings)
    if fitted is not None:
        return replace(verdict, confidence=min(verdict.confidence, fitted.idle_confidence))
    return verdict


def _decide_work(readings: Sequence[Reading], fitted: Parameters | None) -> Verdict:
    processes = collect_histories(readings)
    if processes:
        direct = judge_work(processes)
    else:
        cause = "the GPU is not idle, but its own signals cannot tell training from inference"
        direct = Verdict.unknown(cause, [load.PROCESSES, load.OWN_FIT])
    if fitted is None or direct.is_direct or direct.suspected:
        return direct

    scored = judge_by_score(measure_work(readings), fitted)
    if processes:
        return scored.add_evidence(direct.evidence)
    return scored
