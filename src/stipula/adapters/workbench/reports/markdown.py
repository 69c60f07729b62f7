"""Writes a run for a pull request or a job summary."""

from stipula.adapters.workbench.reports.view import ResultRow, view_of
from stipula.render.escape import markdown_block, markdown_text
from stipula_models.workbench import EvaluationRun, EvaluationRunComparison


def render(run: EvaluationRun, comparison: EvaluationRunComparison | None) -> str:
    report = view_of(run, comparison)
    rows = report.listed_rows
    blocks = [
        f"## {markdown_text(report.title)}: {report.verdict}",
        "\n".join(f"- {markdown_text(line)}" for line in report.figures),
    ]
    if rows:
        blocks.append(_write_table(rows))
    for row in rows:
        if row.details and row.status != "passed":
            blocks += _write_details(row)
    if report.paste_servers:
        lines = ["servers:", *(f"  {line}" for line in report.paste_servers)]
        blocks += ["These test cases need:", markdown_block("\n".join(lines), "yaml")]
    return "\n\n".join(blocks) + "\n"


def _write_table(rows: list[ResultRow]) -> str:
    table = [["Test case", "Tool or request", "Result", "Time"], ["---"] * 4]
    for row in rows:
        result = ", ".join(filter(None, [row.status, row.movement]))
        table.append([markdown_text(row.id), markdown_text(row.tool), result, row.duration])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def _write_details(row: ResultRow) -> list[str]:
    blocks = [f"### {markdown_text(row.id)}"]
    if row.name:
        blocks.append(markdown_text(row.name))
    blocks.append(markdown_block("\n".join(row.details + row.sent), "text"))
    if row.paste:
        blocks.append(markdown_block("\n".join(row.paste), "yaml"))
    return blocks
