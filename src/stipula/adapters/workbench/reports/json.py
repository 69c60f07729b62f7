"""Writes the `EvaluationRun`, or the `EvaluationRunComparison` if there is a baseline."""

from stipula.documents.writing import dump_json
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    return dump_json((comparison or run).model_dump(mode="json"))
