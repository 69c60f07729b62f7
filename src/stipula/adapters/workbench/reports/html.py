"""Writes a run as one self-contained page."""

from stipula.adapters.workbench.reports.view import view_of
from stipula.render.templating import html_environment
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    template = html_environment(__package__).get_template("run.html")
    return template.render(report=view_of(run, comparison))
