"""A report as a flat list, for the formats that CI systems read."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from stipula.documents.files import absolute, native_path, path_text
from stipula.render.changes import ChangeJson, path_label
from stipula.render.findings import FindingGroup, FindingJson, label_of, spot_of
from stipula.render.problems import ProblemJson
from stipula.render.text_diff import description_lines
from stipula.render.view import ReportView
from stipula.render.wording import some_of

Level = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Notice:
    """One finding, problem or description change, told without any other."""

    rule: str
    level: Level
    """`error` is for what fails the run, and nothing else."""
    where: str
    lines: list[str]
    entry: Mapping[str, Any]
    """What the report holds."""

    @property
    def title(self) -> str:
        return f"{self.rule}: {self.where}" if self.where else self.rule

    @property
    def told(self) -> list[str]:
        """The lines, for where they stand without the title."""
        first, *rest = self.lines
        return [f"{self.where}: {first}" if self.where else first, *rest]


def notices(view: ReportView) -> list[Notice]:
    """Errors first."""
    found = [
        *(_of_finding(finding, view) for cause in view.causes for finding in cause.findings),
        *(_of_problem(p, view) for group in view.problem_groups for p in group.problems),
        *map(_of_description, view.descriptions),
    ]
    return sorted(found, key=lambda notice: ("error", "warning", "note").index(notice.level))


def _of_finding(finding: FindingJson, view: ReportView) -> Notice:
    is_settled = finding["verdict"] == "compatible" or finding.get("acknowledged")
    level: Level = "error" if view.finding_fails(finding) else "note" if is_settled else "warning"
    where = f"{label_of(finding)} {spot_of(finding)}".strip()
    return Notice(finding["rule"], level, where, list(_explain(finding, view)), finding)


def _explain(finding: FindingJson, view: ReportView) -> Iterator[str]:
    alone = FindingGroup([finding])
    yield f"{finding['message']} ({finding['verdict']})"
    if (witness := alone.witness_text()) and witness.language == "http":
        yield from (f"{witness.caption}:", *witness.text.split("\n"))
    elif witness:
        yield f"{witness.caption}: {witness.text}"
    if alone.calls:
        yield alone.calls
    if alone.affects:
        yield f"Used by {some_of(alone.affects, 10)}"
    if alone.acknowledgement:
        yield alone.acknowledgement
    if command := view.accept_command(finding):
        yield f"If this is intended, raise the contract's version, or run: {command}"


def _of_problem(problem: ProblemJson, view: ReportView) -> Notice:
    is_hint = problem["severity"] == "hint"
    level: Level = "error" if view.problem_fails(problem) else "note" if is_hint else "warning"
    lines = problem["message"].split("\n")
    if problem.get("clients"):
        lines.append(f"Clients: {', '.join(problem['clients'])}")
    if problem.get("fix"):
        lines.append(f"Fix: {problem['fix']}")
    return Notice(problem["rule"], level, label_of(problem), lines, problem)


def _of_description(change: ChangeJson) -> Notice:
    where = f"{label_of(change)} {path_label(change)}".strip()
    lines = [f"Words that models read were {change['kind']}.", *description_lines(change)]
    return Notice("description-changed", "note", where, lines, change)


def repository_path(file: str) -> str:
    """`file` from the root of the checkout: GitHub's workspace, or else the current folder."""
    root = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    path = absolute(native_path(file))
    return path_text(path.relative_to(root)) if path.is_relative_to(root) else file
