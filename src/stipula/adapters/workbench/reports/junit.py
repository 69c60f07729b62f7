"""For CI systems: one test suite for each server."""

from collections import defaultdict
from typing import Any

from stipula.adapters.workbench.comparison import FAILING
from stipula.adapters.workbench.reports.view import ResultRow, view_of
from stipula.render.junit_writer import JunitCase, junit_xml
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    report = view_of(run, comparison)
    suites = defaultdict(list)
    for row in report.rows:
        suites[row.server].append(_case(row))
    return junit_xml(report.title, suites)


def _case(row: ResultRow) -> JunitCase:
    outcome: Any = "failure" if row.status == "failed" else row.status
    message = "".join(row.details[:1])
    # Against a baseline, the report fails where the exit status does.
    if row.status in FAILING and row.movement == "unchanged":
        outcome, message = "skipped", f"it failed in the baseline too: {message}"
    elif row.status == "skipped" and row.movement == "regressed":
        outcome = "failure"
    seconds = None if row.milliseconds is None else row.milliseconds / 1000
    return JunitCase(row.id, outcome, message, "\n".join(row.details + row.paste), seconds)
