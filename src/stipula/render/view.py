"""A report of `diff`, `lint` or `check`, arranged once for every format."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.compare.report import WORST_FIRST, fails
from stipula.documents.stack import cached_property
from stipula.render.changes import (
    ChangeJson,
    description_changes,
)
from stipula.render.findings import FindingGroup, FindingJson, group_findings
from stipula.render.problems import SEVERITIES, ProblemGroup, ProblemJson, group_problems
from stipula.render.wording import plural

_SECTION_TITLES = {
    "breaking": "Breaking",
    "undecided": "Undecided",
    "review": "To review",
    "acknowledged": "Acknowledged",
    "compatible": "Compatible",
}
_VERDICT_TITLES = _SECTION_TITLES | {"review": "Needs review"}


@dataclass(frozen=True)
class Section:
    """The findings of one verdict, or the acknowledged ones."""

    name: str
    findings: Sequence[FindingJson]

    @property
    def title(self) -> str:
        return f"{_SECTION_TITLES[self.name]} ({len(self.findings):,})"

    @property
    def groups(self) -> list[FindingGroup]:
        return group_findings(self.findings)


@dataclass(frozen=True)
class ReportView:
    report: Mapping[str, Any]
    fail_on: str = "undecided"
    color: bool = False

    @property
    def command(self) -> str:
        if "baselines" in self.report:
            return "check"
        return "diff" if "findings" in self.report else "lint"

    @property
    def findings(self) -> Sequence[FindingJson]:
        return self.report.get("findings") or ()

    @property
    def changes(self) -> Sequence[ChangeJson]:
        return self.report.get("changes") or ()

    @property
    def problems(self) -> Sequence[ProblemJson]:
        return self.report.get("problems") or ()

    def finding_fails(self, finding: FindingJson) -> bool:
        return fails(finding, self.fail_on)

    def problem_fails(self, problem: ProblemJson) -> bool:
        return problem["severity"] == "error" and not self.report.get("passed")

    @property
    def title(self) -> str:
        """The outcome in a word or two."""
        if self.command == "check":
            return "Check passed" if self.report["passed"] else "Check failed"
        if self.command == "lint":
            return self._problem_count or "No problems"
        if not self.changes and not self.findings:
            return "No changes"
        return _VERDICT_TITLES[self.report["verdict"]]

    @property
    def tone(self) -> str:
        """The verdict or severity whose colour the title takes."""
        if self.command == "check":
            return "compatible" if self.report["passed"] else "breaking"
        if self.command == "lint":
            return self.problem_groups[0].severity if self.problems else "compatible"
        return str(self.report["verdict"])

    @property
    def summary(self) -> str:
        """The sentences that follow the title."""
        sentences = []
        if self.command == "check":
            sentences.append(f"Verdict: {self.report['verdict']}.")
        if self.findings:
            counts = (
                f"{len(s.findings):,} {_SECTION_TITLES[s.name].lower()}" for s in self.sections
            )
            sentences.append(f"Findings: {', '.join(counts)}.")
        if self.problems and self.command != "lint":
            sentences.append(f"Problems: {self._problem_count}.")
        if self.report.get("bump", "none") != "none":
            sentences.append(f"Version bump: {self.report['bump']}.")
        return " ".join(sentences)

    @property
    def _problem_count(self) -> str:
        counts = Counter(problem["severity"] for problem in self.problems)
        return ", ".join(plural(counts[name], name) for name in SEVERITIES if counts[name])

    @property
    def headline(self) -> str:
        return f"{self.title}. {self.summary}".rstrip()

    @property
    def baselines(self) -> list[tuple[str, str]]:
        """Each contract, and what it was compared with."""
        return [
            (baseline["contract"], _describe_baseline(baseline))
            for baseline in self.report.get("baselines", ())
        ]

    @cached_property
    def sections(self) -> list[Section]:
        by_name: dict[str, list[FindingJson]] = {name: [] for name in _SECTION_TITLES}
        for finding in self.findings:
            name = "acknowledged" if finding.get("acknowledged") else finding["verdict"]
            by_name[name].append(finding)
        return [Section(name, findings) for name, findings in by_name.items() if findings]

    @property
    def breaks(self) -> list[Section]:
        """The sections that lead a report."""
        return [section for section in self.sections if section.name in WORST_FIRST[:2]]

    @property
    def remarks(self) -> list[Section]:
        """The other sections."""
        return self.sections[len(self.breaks) :]

    @cached_property
    def problem_groups(self) -> list[ProblemGroup]:
        return group_problems(self.problems)

    @cached_property
    def descriptions(self) -> list[ChangeJson]:
        return list(description_changes(self.changes))

    def accept_command(self, finding: FindingJson) -> str:
        """The command that lets a finding pass a check which it fails, or else nothing."""
        if self.command != "check" or not self.finding_fails(finding):
            return ""
        # A git baseline is named `REF (commit)`, and an id holds only against its baseline.
        names = (base["name"] for base in self.report["baselines"] if base["kind"] == "git")
        revision = next(names, "").rpartition(" (")[0]
        against = f" --against {shlex.quote(revision)}" if revision else ""
        return f'stipula accept {finding["id"]} --reason "why this is intended"{against}'

    @property
    def advice(self) -> tuple[str, str] | None:
        """How to pass a check that findings fail: a sentence, and the command that ends it."""
        for section in self.sections:
            if command := self.accept_command(section.findings[0]):
                return (
                    "If a change is intended, raise the contract's version in the configuration "
                    "(a break needs the next major version, or the next minor below 1.0), "
                    "or accept each finding by its id:",
                    command,
                )
        return None


def _describe_baseline(baseline: Mapping[str, Any]) -> str:
    if baseline["kind"] == "none":
        return f"none, new since {baseline['name']}" if baseline["name"] else "none, no release yet"
    kind = "git revision" if baseline["kind"] == "git" else baseline["kind"]
    return f"{kind} {baseline['name']}"
