"""Flattens a report into a list, for the formats that CI systems read."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stipula.documents.files import absolute, native_path, path_text
from stipula.render.changes import path_label
from stipula.render.entries import ChangeEntry, Entry, FindingEntry, ProblemEntry, label_of
from stipula.render.findings import FindingGroup, spot_of
from stipula.render.text_diff import description_lines
from stipula.render.view import ReportView
from stipula.render.wording import join_words, some_of

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")
_USERS_SHOWN = 10


@dataclass(frozen=True)
class Notice:
    """Tells one finding, problem or description change so that it can be read alone."""

    rule: str
    level: Level
    """Only what fails the run is an `error`."""
    where: str
    lines: list[str]
    entry: Entry
    finding: FindingEntry | None = None
    """This is `entry` again, if that is a finding."""
    topic: str = ""
    """The findings of one cause share a topic, and so do the problems of one rule."""

    @property
    def title(self) -> str:
        return join_words(self.rule, self.where, separator=": ")

    @property
    def told(self) -> list[str]:
        """These lines are for a place that shows no title, so the first says where it is."""
        first, *rest = self.lines
        return [join_words(self.where, first, separator=": "), *rest]


def notices(view: ReportView) -> list[Notice]:
    """List everything in the report, with errors first."""
    found = []
    for cause in view.causes:
        topic = cause.id
        found += [_tell_finding(finding, topic, view) for finding in cause.findings]
    for group in view.problem_groups:
        found += [_tell_problem(problem, view) for problem in group.problems]
    found += [_tell_description(change) for change in view.descriptions]
    return sorted(found, key=lambda notice: LEVELS.index(notice.level))


def _tell_finding(finding: FindingEntry, topic: str, view: ReportView) -> Notice:
    level: Level = "warning"
    if view.finding_fails(finding):
        level = "error"
    elif finding["verdict"] == "compatible" or finding.get("acknowledged"):
        level = "note"
    where = join_words(label_of(finding), spot_of(finding))
    lines = list(_explain(finding, view))
    return Notice(finding["rule"], level, where, lines, finding, finding, topic)


def _explain(finding: FindingEntry, view: ReportView) -> Iterator[str]:
    alone = FindingGroup([finding])
    yield f"{finding['message']} ({finding['verdict']})"
    witness = alone.witness_text()
    if witness and witness.language == "http":
        yield f"{witness.caption}:"
        yield from witness.text.split("\n")
    elif witness:
        yield f"{witness.caption}: {witness.text}"
    if alone.calls:
        yield alone.calls
    if alone.affects:
        yield f"Used by {some_of(alone.affects, _USERS_SHOWN)}"
    if alone.acknowledgement:
        yield alone.acknowledgement
    command = view.accept_command(finding)
    if command:
        yield f"If this is intended, raise the contract's version, or run: {command}"


def _tell_problem(problem: ProblemEntry, view: ReportView) -> Notice:
    level: Level = "warning"
    if view.problem_fails(problem):
        level = "error"
    elif problem["severity"] == "hint":
        level = "note"
    lines = problem["message"].split("\n")
    if problem.get("clients"):
        lines.append(f"Clients: {', '.join(problem['clients'])}")
    if problem.get("fix"):
        lines.append(f"Fix: {problem['fix']}")
    return Notice(problem["rule"], level, label_of(problem), lines, problem, topic=problem["rule"])


def _tell_description(change: ChangeEntry) -> Notice:
    where = join_words(label_of(change), path_label(change))
    lines = [f"Words that models read were {change['kind']}.", *description_lines(change)]
    return Notice("description-changed", "note", where, lines, change)


def repository_path(file: str) -> str:
    """Spell `file` from the root of the checkout: GitHub's workspace, or the current folder."""
    root = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    path = absolute(native_path(file))
    if path.is_relative_to(root):
        return path_text(path.relative_to(root))
    return file
