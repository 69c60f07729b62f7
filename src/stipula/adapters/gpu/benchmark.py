"""The classifier's scores on the synthetic profiles, plain and disguised."""

from itertools import islice, product
from statistics import fmean

from stipula.adapters.gpu.classifier.decision import decide
from stipula.adapters.gpu.classifier.measures import measure
from stipula.adapters.gpu.classifier.parameters import Parameters
from stipula.adapters.gpu.telemetry.synthetic import PROFILES, imitate
from stipula.adapters.serve import Call
from stipula.errors import StipulaError
from stipula_models.gpu import RunBenchmarkOutput

MAX_READINGS = 1_000_000
_NOTE = (
    "These traces are Gaussian imitations, and the shipped classifier was fitted on others like "
    "them. The scores say nothing about real hardware; docs/gpu.md has those for real traces."
)


def score_profiles(
    trials: int, window: int, parameters: Parameters, call: Call
) -> RunBenchmarkOutput:
    if min(trials, window) < 1 or trials * window > MAX_READINGS:
        raise StipulaError(
            f"trials and window must be at least 1, and their product at most {MAX_READINGS}"
        )
    hits = dict.fromkeys(product(PROFILES, (False, True)), 0)
    for trial in range(trials):
        call.sleep(0)  # raises once the call is cancelled
        for profile, evasion in hits:
            readings = list(islice(imitate(profile, str(trial), evasion=evasion), window))
            named = decide(measure(readings), parameters).workload
            hits[profile, evasion] += named == profile.upper()

    def accuracy(evasion: bool) -> float:
        return round(fmean(hits[profile, evasion] for profile in PROFILES) / trials, 4)

    cells = [
        {
            "profile": profile,
            "evasion": evasion,
            "trials": trials,
            "correct": correct,
            "accuracy": round(correct / trials, 4),
        }
        for (profile, evasion), correct in hits.items()
    ]
    return RunBenchmarkOutput.model_validate(
        {
            "source": "synthetic",
            "note": _NOTE,
            "window_size": window,
            "trials_per_cell": trials,
            "clean_accuracy": accuracy(evasion=False),
            "evasion_accuracy": accuracy(evasion=True),
            "cells": cells,
        }
    )
