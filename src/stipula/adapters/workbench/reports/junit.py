"""Writes a run for CI systems, with one test suite for each server."""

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
        suites[row.server].append(_make_case(row))
    return junit_xml(report.title, suites)


def _make_case(row: ResultRow) -> JunitCase:
    outcome: Any = "failure" if row.status == "failed" else row.status
    message = "".join(row.details[:1])
    # Against a baseline, the report fails just where the exit status does.
    if row.status in FAILING and row.movement == "unchanged":
        outcome = "skipped"
        message = f"it failed in the baseline too: {message}"
    elif row.status == "skipped" and row.movement == "regressed":
        outcome = "failure"
    seconds = None if row.milliseconds is None else row.milliseconds / 1000
    details = "\n".join(row.details + row.sent + row.paste)
    return JunitCase(row.id, outcome, message, details, seconds)
