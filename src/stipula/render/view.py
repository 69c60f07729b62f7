"""Arranges a report of `diff`, `lint`, `check` or `watch` once, for every format."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from stipula.compare.report import fails
from stipula.documents.json_types import JsonObject
from stipula.render.causes import CauseView, view_causes, view_shares
from stipula.render.changes import count_changes, split_by_parameter
from stipula.render.descriptions import description_changes
from stipula.render.entries import ChangeEntry, FindingEntry, ProblemEntry
from stipula.render.findings import FindingGroup
from stipula.render.problems import SEVERITIES, ProblemGroup, group_problems
from stipula.render.wording import join_words, plural
from stipula.stack import cached_property

SECTION_TITLES = {
    "breaking": "Breaking",
    "undecided": "Undecided",
    "review": "To review",
    "acknowledged": "Acknowledged",
    "compatible": "Compatible",
}
_VERDICT_TITLES = SECTION_TITLES | {"review": "Needs review"}
_BREAKS = ("breaking", "undecided")

# Up to this many different findings are each told. Beyond it, their causes stand for them.
_FEW_FINDINGS = 12
_FEW_CAUSES = 5
_OVERVIEW_LENGTH = 10
_SERVER_STATES = {
    "new": "first seen, and accepted",
    "changed": "version {version} differs from the accepted version {accepted}",
    "accepted": "version {version} accepted",
    "failed": "could not be read",
}
_HOW_TO_ACKNOWLEDGE = (
    "If a change is intended, raise the contract's version in the configuration (a break needs "
    "the next major version, or the next minor below 1.0), or accept a cause or a finding by its "
    "id:"
)


@dataclass(frozen=True)
class Section:
    """Holds the causes of one verdict, or the acknowledged ones."""

    name: str
    causes: Sequence[CauseView]

    @property
    def label(self) -> str:
        return SECTION_TITLES[self.name]

    @property
    def title(self) -> str:
        return f"{self.label} ({len(self.causes):,})"


class Advice(NamedTuple):
    """Tells how to pass a run that failed, in a sentence that ends with a command."""

    sentence: str
    command: str


@dataclass(frozen=True)
class ReportView:
    """Answers what the formats ask about a JSON report, so that they all tell the same story."""

    report: Mapping[str, Any]
    fail_on: str = "undecided"
    color: bool = False
    show_all: bool = False
    """With this, text and Markdown hold every finding and literal change."""

    @property
    def command(self) -> str:
        if "servers" in self.report:
            return "watch"
        if "baselines" in self.report:
            return "check"
        if "findings" in self.report:
            return "diff"
        return "lint"

    @property
    def is_gate(self) -> bool:
        return self.command in ("check", "watch")

    @property
    def is_quiet(self) -> bool:
        """A gate that passed, and has no break left to show, needs only a few lines."""
        if self.show_all or self.breaks:
            return False
        return self.is_gate and self.report["passed"]

    @property
    def findings(self) -> Sequence[FindingEntry]:
        return self.report.get("findings") or ()

    @cached_property
    def changes(self) -> Sequence[ChangeEntry]:
        changes = []
        for change in self.report.get("changes", ()):
            changes += split_by_parameter(change)
        return changes

    @cached_property
    def descriptions(self) -> list[ChangeEntry]:
        return list(description_changes(self.changes))

    @property
    def problems(self) -> Sequence[ProblemEntry]:
        return self.report.get("problems") or ()

    @cached_property
    def problem_groups(self) -> list[ProblemGroup]:
        return group_problems(self.problems)

    def finding_fails(self, finding: FindingEntry) -> bool:
        return fails(finding, self.fail_on)

    def problem_fails(self, problem: ProblemEntry) -> bool:
        return problem["severity"] == "error" and not self.report.get("passed")

    @property
    def title(self) -> str:
        """The title gives the outcome in a word or two."""
        if self.is_gate:
            outcome = "passed" if self.report["passed"] else "failed"
            return f"{self.command.capitalize()} {outcome}"
        if self.command == "lint":
            return self._count_problems() or "No problems"
        if not self.changes and not self.findings:
            return "No changes"
        return _VERDICT_TITLES[self.report["verdict"]]

    @property
    def tone(self) -> str:
        """The title takes the colour of this verdict or severity."""
        if self.is_gate:
            return "compatible" if self.report["passed"] else "breaking"
        if self.command != "lint":
            return str(self.report["verdict"])
        if self.problems:
            return self.problem_groups[0].severity
        return "compatible"

    @property
    def summary(self) -> str:
        """These sentences follow the title."""
        sentences = []
        if self.command == "check":
            sentences.append(self._explain_outcome())
        servers = Counter(server["state"] for server in self.report.get("servers", ()))
        if servers:
            counts = ", ".join(f"{count:,} {state}" for state, count in servers.items())
            sentences.append(f"Servers: {counts}.")
        causes = Counter(cause.state for cause in self.causes)
        findings = Counter(map(state_of, self.findings))
        if causes != findings and self.report.get("causes"):
            sentences.append(f"Causes: {list_counts(causes)}.")
        if findings:
            sentences.append(f"Findings: {list_counts(findings)}.")
        if self.problems and self.command != "lint":
            sentences.append(f"Problems: {self._count_problems()}.")
        if self.report.get("bump", "none") != "none":
            sentences.append(f"Version bump: {self.report['bump']}.")
        return " ".join(sentences)

    def _explain_outcome(self) -> str:
        """Give the verdict, or, where that would seem to deny the outcome, the reason for it."""
        verdict = self.report["verdict"]
        if not self.report["passed"]:
            if any(map(self.finding_fails, self.findings)):
                return f"Verdict: {verdict}."
            return "A problem fails it, and no finding does."
        if verdict not in _BREAKS:
            return f"Verdict: {verdict}."
        if not self.breaks:
            return "Every break is acknowledged."
        if self.fail_on == "used":
            return "No open break hits a recorded call."
        return f"--fail-on {self.fail_on} lets the findings below through."

    def _count_problems(self) -> str:
        counts = Counter(problem["severity"] for problem in self.problems)
        return ", ".join(plural(counts[name], name) for name in SEVERITIES if counts[name])

    @property
    def headline(self) -> str:
        return join_words(f"{self.title}.", self.summary)

    @property
    def baselines(self) -> list[tuple[str, str]]:
        """Each contract's name is paired with words for what it was compared with."""
        baselines = self.report.get("baselines", ())
        return [(baseline["contract"], _describe_baseline(baseline)) for baseline in baselines]

    @property
    def context(self) -> list[str]:
        """A line for each baseline, server and recording says what was compared with what."""
        if self.is_quiet and len(self.baselines) > 1:
            pairs = [f"{contract}, {baseline}" for contract, baseline in self.baselines]
            lines = [f"Baselines: {'; '.join(pairs)}"]
        else:
            lines = [f"Baseline of {contract}: {old}" for contract, old in self.baselines]
        for server in self.report.get("servers", ()):
            state = _SERVER_STATES.get(server["state"])
            if state:
                lines.append(f"{server['name']}: {state.format_map(server)}")
        lines += map(_describe_recording, self.report.get("recordings", ()))
        return lines

    @property
    def shares(self) -> list[CauseView]:
        """Unlike a cause, a share is true of every subject that it reaches."""
        return view_shares(self.report.get("shares", ()), self.findings)

    @cached_property
    def causes(self) -> list[CauseView]:
        return view_causes(self.report.get("causes", ()), self.findings)

    @cached_property
    def sections(self) -> list[Section]:
        sections = []
        for name in SECTION_TITLES:
            causes = [cause for cause in self.causes if cause.state == name]
            if causes:
                sections.append(Section(name, causes))
        return sections

    @property
    def breaks(self) -> list[Section]:
        """The breaking and the undecided section lead a report."""
        return [section for section in self.sections if section.name in _BREAKS]

    @property
    def remarks(self) -> list[Section]:
        """The other sections follow. The compatible one is among them only on request."""
        others = self.sections[len(self.breaks) :]
        return [section for section in others if self.show_all or section.name != "compatible"]

    @property
    def overview(self) -> list[CauseView]:
        """Where there are too many breaks to take in at a glance, the worst are listed first."""
        causes = [cause for section in self.breaks for cause in section.causes]
        if len(causes) <= _FEW_CAUSES:
            return []
        return causes[:_OVERVIEW_LENGTH]

    @cached_property
    def tells_each_finding(self) -> bool:
        open_causes = [cause for cause in self.causes if cause.open_findings]
        count = sum(len(cause.serious_groups) for cause in open_causes)
        return self.show_all or count <= _FEW_FINDINGS

    def groups_to_tell(self, cause: CauseView) -> list[FindingGroup]:
        """Choose the findings that are shown inside a cause. A long report shows none."""
        if self.show_all:
            return cause.groups
        if self.tells_each_finding:
            return cause.serious_groups
        return []

    @property
    def left_out(self) -> str:
        """A sentence counts what text and Markdown show only on request."""
        counts = []
        compatible = sum(finding["verdict"] == "compatible" for finding in self.findings)
        if compatible:
            counts.append(plural(compatible, "compatible finding"))
        if self.changes:
            counts.append(count_changes(self.changes))
        if self.show_all or not counts:
            return ""
        return f"Not shown: {'; '.join(counts)}."

    def accept_command(self, finding: FindingEntry, identifier: str = "") -> str:
        """Spell the command that lets a finding, or its cause, pass the check that it fails."""
        if self.command != "check" or not self.finding_fails(finding):
            return ""
        command = f'stipula accept {identifier or finding["id"]} --reason "why this is intended"'
        for baseline in self.report["baselines"]:
            if baseline["kind"] == "git":
                # It is named `REF (commit)`, and an id holds only against its baseline.
                reference = baseline["name"].rpartition(" (")[0]
                return f"{command} --against {shlex.quote(reference)}"
        return command

    @property
    def advice(self) -> Advice | None:
        for server in self.report.get("servers", ()):
            if "accept" in server:
                return Advice("If you have read the changes and trust them:", server["accept"])
        causes = [cause for section in self.sections for cause in section.causes]
        for cause in causes:
            for finding in cause.open_findings:
                command = self.accept_command(finding, cause.id)
                if command:
                    return Advice(_HOW_TO_ACKNOWLEDGE, command)
        return None


def state_of(finding: FindingEntry) -> str:
    if finding.get("acknowledged"):
        return "acknowledged"
    return finding["verdict"]


def list_counts(counts: Mapping[str, int]) -> str:
    names = [name for name in SECTION_TITLES if name in counts]
    return ", ".join(f"{counts[name]:,} {SECTION_TITLES[name].lower()}" for name in names)


def _describe_recording(recording: JsonObject) -> str:
    facts = [f"{recording['calls']:,} judged"]
    if recording.get("invalid"):
        facts.append(f"{recording['invalid']:,} were invalid before")
    if recording.get("unknown"):
        facts.append(f"{recording['unknown']:,} name no known subject")
    if recording.get("skipped"):
        facts.append(f"{recording['skipped']:,} more could not be read")
    title = "Recorded calls"
    if recording.get("contract"):
        title += f" of {recording['contract']}"
    return f"{title}: {', '.join(facts)}"


def _describe_baseline(baseline: JsonObject) -> str:
    name = baseline["name"]
    if baseline["kind"] == "none":
        return f"none, new since {name}" if name else "none, no release yet"
    words = f"release {name}"
    if baseline["kind"] == "git":
        words = f"git revision {name}"
    if baseline.get("earlier"):
        words += f" and {plural(len(baseline['earlier']), 'earlier release')}"
    return words
