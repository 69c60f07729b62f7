"""Writes a run for a terminal: each test case that needs a look, and then the figures."""

from stipula.adapters.workbench.reports.view import ResultRow, RunView, view_of
from stipula.render.escape import terminal_text
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison

_INDENT = " " * 8


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    report = view_of(run, comparison)
    lines = []
    for row in report.listed_rows:
        lines += _write_row(row)
    lines += _write_cases_to_paste(report)
    if lines:
        lines.append("")
    lines += report.figures
    lines.append(f"{report.verdict.upper()}: {report.title}")
    return "".join(terminal_text(line) + "\n" for line in lines)


def _write_row(row: ResultRow) -> list[str]:
    notes = ", ".join(filter(None, [row.name, row.tool, row.duration, row.movement]))
    heading = f"{row.status:<8}{row.id}  ({notes})"
    return [heading, *(_INDENT + line for line in row.details + row.sent)]


def _write_cases_to_paste(report: RunView) -> list[str]:
    cases = []
    for row in report.rows:
        cases += [f"  {line}" for line in row.paste]
    if not cases:
        return []
    if not report.paste_servers:
        advice = "To keep these in a suite, name your server `server` and paste:"
        return ["", advice, "", "testCases:", *cases]
    servers = [f"  {line}" for line in report.paste_servers]
    return ["", "To keep these in a suite, paste:", "", "servers:", *servers, "testCases:", *cases]
