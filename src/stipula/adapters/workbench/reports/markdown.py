"""For a pull request or a job summary."""

from collections.abc import Iterator

from stipula.adapters.workbench.reports.view import ResultRow, view_of
from stipula.render.escape import markdown_block, markdown_text
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    report = view_of(run, comparison)
    rows = report.listed_rows
    blocks = [
        f"## {markdown_text(report.title)}: {report.verdict}",
        "\n".join(f"- {markdown_text(line)}" for line in report.figures),
        *([_table(rows)] if rows else []),
        *(block for row in rows if row.details for block in _details(row)),
    ]
    return "\n\n".join(blocks) + "\n"


def _table(rows: list[ResultRow]) -> str:
    table = [["Test case", "Tool", "Result", "Time"], ["---"] * 4]
    for row in rows:
        result = ", ".join(filter(None, [row.status, row.movement]))
        table.append([markdown_text(row.id), markdown_text(row.tool), result, row.duration])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def _details(row: ResultRow) -> Iterator[str]:
    yield f"### {markdown_text(row.id)}"
    yield markdown_block("\n".join(row.details), "text")
    if row.paste:
        yield markdown_block("\n".join(row.paste), "yaml")
