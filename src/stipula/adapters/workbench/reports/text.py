"""For a terminal: every test case that needs a look, then the figures."""

from collections.abc import Iterator

from stipula.adapters.workbench.reports.view import ResultRow, view_of
from stipula.render.escape import terminal_text
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    report = view_of(run, comparison)
    lines = [line for row in report.listed_rows for line in _lines(row)]
    if pasted := [f"  {line}" for row in report.rows for line in row.paste]:
        lines += ["", "To keep these in a suite, name your server `server` and paste:", ""]
        lines += ["testCases:", *pasted]
    lines += [""] * bool(lines) + [*report.figures, f"{report.verdict.upper()}: {report.title}"]
    return "".join(terminal_text(line) + "\n" for line in lines)


def _lines(row: ResultRow) -> Iterator[str]:
    notes = ", ".join(filter(None, [row.tool, row.duration, row.movement]))
    yield f"{row.status:<8}{row.id}  ({notes})"
    yield from (" " * 8 + line for line in row.details)
