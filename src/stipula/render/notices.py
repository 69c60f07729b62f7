"""A report as a flat list, for the formats that CI systems read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from stipula.render.changes import Change, path_label
from stipula.render.digest import Digest
from stipula.render.findings import Finding, FindingGroup, label_of, spot_of
from stipula.render.problems import Problem
from stipula.render.text_diff import description_lines
from stipula.render.wording import compact_json, some_of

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


def notices(digest: Digest) -> list[Notice]:
    """Errors first."""
    found = [
        *(_of_finding(f, digest) for section in digest.sections for f in section.findings),
        *(_of_problem(p, digest) for group in digest.problem_groups for p in group.problems),
        *map(_of_description, digest.descriptions),
    ]
    return sorted(found, key=lambda notice: ("error", "warning", "note").index(notice.level))


def _of_finding(finding: Finding, digest: Digest) -> Notice:
    is_settled = finding["verdict"] == "compatible" or finding.get("acknowledged")
    level: Level = "error" if digest.finding_fails(finding) else "note" if is_settled else "warning"
    where = f"{label_of(finding)} {spot_of(finding)}".strip()
    return Notice(finding["rule"], level, where, list(_explain(finding, digest)), finding)


def _explain(finding: Finding, digest: Digest) -> Iterator[str]:
    alone = FindingGroup([finding])
    yield f"{finding['message']} ({finding['verdict']})"
    if finding.get("witness"):
        yield f"{alone.witness_caption}: {compact_json(finding['witness']['value'])}"
    if alone.affects:
        yield f"Used by {some_of(alone.affects, 10)}"
    if alone.acknowledgement:
        yield alone.acknowledgement
    if command := digest.accept_command(finding):
        yield f"If this is intended, raise the contract's version, or run: {command}"


def _of_problem(problem: Problem, digest: Digest) -> Notice:
    is_hint = problem["severity"] == "hint"
    level: Level = "error" if digest.problem_fails(problem) else "note" if is_hint else "warning"
    lines = problem["message"].split("\n")
    if problem.get("clients"):
        lines.append(f"Clients: {', '.join(problem['clients'])}")
    if problem.get("fix"):
        lines.append(f"Fix: {problem['fix']}")
    return Notice(problem["rule"], level, label_of(problem), lines, problem)


def _of_description(change: Change) -> Notice:
    where = f"{label_of(change)} {path_label(change)}".strip()
    lines = [f"Words that models read were {change['kind']}.", *description_lines(change)]
    return Notice("description-changed", "note", where, lines, change)
