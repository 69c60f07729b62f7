"""Scores the classifier on the synthetic profiles, plain and disguised."""

from itertools import islice

from stipula.adapters.gpu.decision import classify
from stipula.adapters.gpu.fitted.parameters import Parameters
from stipula.adapters.gpu.telemetry.synthetic import PROFILES, imitate
from stipula.adapters.serve import Call
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula_models.gpu import RunBenchmarkOutput

MAX_READINGS = 1_000_000
_NOTE = (
    "These traces are imitations, whose processes show their work whatever the disguise. The "
    "scores say nothing about real hardware; docs/gpu-accuracy.md has what was measured."
)


def score_profiles(
    trials: int, window: int, fitted: Parameters | None, call: Call
) -> RunBenchmarkOutput:
    """Classify synthetic readings of each profile, and count how often the answer is right."""
    if min(trials, window) < 1 or trials * window > MAX_READINGS:
        raise StipulaError(
            f"trials and window must be at least 1, and their product at most {MAX_READINGS}"
        )
    cells: list[JsonObject] = []
    for profile in PROFILES:
        for evasion in (False, True):
            correct = 0
            for trial in range(trials):
                call.sleep(0)  # This raises once the call is cancelled.
                readings = list(islice(imitate(profile, str(trial), evasion=evasion), window))
                if classify(readings, fitted).workload == profile.upper():
                    correct += 1
            cell = {"profile": profile, "evasion": evasion, "trials": trials, "correct": correct}
            cells.append({**cell, "accuracy": round(correct / trials, 4)})
    return RunBenchmarkOutput.model_validate(
        {
            "source": "synthetic",
            "note": _NOTE,
            "window_size": window,
            "trials_per_cell": trials,
            "clean_accuracy": _compute_accuracy(cells, evasion=False),
            "evasion_accuracy": _compute_accuracy(cells, evasion=True),
            "cells": cells,
        }
    )


def _compute_accuracy(cells: list[JsonObject], *, evasion: bool) -> float:
    chosen = [cell for cell in cells if cell["evasion"] == evasion]
    correct: int = sum(cell["correct"] for cell in chosen)
    trials: int = sum(cell["trials"] for cell in chosen)
    return round(correct / trials, 4)
