"""A report of `diff`, `lint` or `check`, arranged once for every format."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.compare.report import WORST_FIRST, fails
from stipula.render.causes import CauseView, view_causes
from stipula.render.changes import (
    ChangeJson,
    by_parameter,
    count_changes,
    description_changes,
    path_label,
)
from stipula.render.findings import FindingJson, label_of
from stipula.render.problems import SEVERITIES, ProblemGroup, ProblemJson, group_problems
from stipula.render.text_diff import split_description
from stipula.render.wording import clip, plural
from stipula.stack import cached_property

_SECTION_TITLES = {
    "breaking": "Breaking",
    "undecided": "Undecided",
    "review": "To review",
    "acknowledged": "Acknowledged",
    "compatible": "Compatible",
}
_VERDICT_TITLES = _SECTION_TITLES | {"review": "Needs review"}


# Up to this many different findings are each told. Beyond it, their causes stand for them.
_FEW_FINDINGS = 12
_FEW_CAUSES = 5
_OVERVIEW = 10
_NOTES = 6
_NOTE_WIDTH = 200
_SERVER_STATES = {
    "new": "first seen, and accepted",
    "changed": "version {version} differs from the accepted version {accepted}",
    "accepted": "version {version} accepted",
    "failed": "could not be read",
}


@dataclass(frozen=True)
class Section:
    """The causes of one verdict, or the acknowledged ones."""

    name: str
    causes: Sequence[CauseView]

    @property
    def label(self) -> str:
        return _SECTION_TITLES[self.name]

    @property
    def title(self) -> str:
        return f"{self.label} ({len(self.causes):,})"


@dataclass(frozen=True)
class ReportView:
    report: Mapping[str, Any]
    fail_on: str = "undecided"
    color: bool = False
    show_all: bool = False
    """Whether text and Markdown hold every finding and literal change."""

    @property
    def command(self) -> str:
        if "servers" in self.report:
            return "watch"
        if "baselines" in self.report:
            return "check"
        return "diff" if "findings" in self.report else "lint"

    @property
    def is_gate(self) -> bool:
        return self.command in ("check", "watch")

    @property
    def is_quiet(self) -> bool:
        """Whether it passed with no break left to show, so that a few lines will do."""
        return self.is_gate and self.report["passed"] and not (self.breaks or self.show_all)

    @cached_property
    def tells_each_finding(self) -> bool:
        causes = (cause for cause in self.causes if cause.open_findings)
        return self.show_all or sum(len(cause.serious_groups) for cause in causes) <= _FEW_FINDINGS

    @property
    def findings(self) -> Sequence[FindingJson]:
        return self.report.get("findings") or ()

    @cached_property
    def changes(self) -> Sequence[ChangeJson]:
        return [one for change in self.report.get("changes", ()) for one in by_parameter(change)]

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
        if self.is_gate:
            return f"{self.command.capitalize()} {'passed' if self.report['passed'] else 'failed'}"
        if self.command == "lint":
            return self._problem_count or "No problems"
        if not self.changes and not self.findings:
            return "No changes"
        return _VERDICT_TITLES[self.report["verdict"]]

    @property
    def tone(self) -> str:
        """The verdict or severity whose colour the title takes."""
        if self.is_gate:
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
        if servers := Counter(server["state"] for server in self.report.get("servers", ())):
            sentences.append(f"Servers: {', '.join(f'{n:,} {s}' for s, n in servers.items())}.")
        causes = Counter(cause.state for cause in self.causes)
        findings = Counter(
            "acknowledged" if one.get("acknowledged") else one["verdict"] for one in self.findings
        )
        if causes != findings and self.report.get("causes"):
            sentences.append(f"Causes: {_counts(causes)}.")
        if findings:
            sentences.append(f"Findings: {_counts(findings)}.")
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

    @property
    def context(self) -> list[str]:
        """What was compared with what: a line for each baseline, server and recording."""
        lines = [f"Baseline of {contract}: {baseline}" for contract, baseline in self.baselines]
        if self.is_quiet and len(lines) > 1:
            lines = [f"Baselines: {'; '.join(map(', '.join, self.baselines))}"]
        for server in self.report.get("servers", ()):
            if state := _SERVER_STATES.get(server["state"]):
                lines.append(f"{server['name']}: {state.format_map(server)}")
        return lines + list(map(_describe_recording, self.report.get("recordings", ())))

    @cached_property
    def causes(self) -> list[CauseView]:
        return view_causes(self.report)

    @cached_property
    def sections(self) -> list[Section]:
        by_name = {
            name: [one for one in self.causes if one.state == name] for name in _SECTION_TITLES
        }
        return [Section(name, causes) for name, causes in by_name.items() if causes]

    @property
    def overview(self) -> list[CauseView]:
        """The worst breaks, where there are too many to take in at a glance."""
        causes = [cause for section in self.breaks for cause in section.causes]
        return causes[:_OVERVIEW] if len(causes) > _FEW_CAUSES else []

    @property
    def breaks(self) -> list[Section]:
        """The sections that lead a report."""
        return [section for section in self.sections if section.name in WORST_FIRST[:2]]

    @property
    def remarks(self) -> list[Section]:
        """The other sections. The compatible one is among them only on request."""
        others = self.sections[len(self.breaks) :]
        return [section for section in others if self.show_all or section.name != "compatible"]

    @property
    def left_out(self) -> str:
        """Counts what text and Markdown show only on request."""
        compatible = sum(finding["verdict"] == "compatible" for finding in self.findings)
        counts = [plural(compatible, "compatible finding")] if compatible else []
        counts += [count_changes(self.changes)] if self.changes else []
        return "" if self.show_all or not counts else f"Not shown: {'; '.join(counts)}."

    def notes(self) -> list[str]:
        """All that a quiet report says of causes, descriptions and problems: a few lines."""
        warnings = [group for group in self.problem_groups if group.severity == "warning"]
        kinds = [
            *([_note(section, cause) for cause in section.causes] for section in self.remarks),
            list(map(_description_note, self.descriptions)),
            [_warning_note(group) for group in warnings],
        ]
        kinds = [notes for notes in kinds if notes]
        shown = [note for notes in kinds for note in notes[: _NOTES // len(kinds)]]
        more = sum(map(len, kinds)) - len(shown)
        return [*shown, f"And {more:,} more."] if more else shown

    @cached_property
    def problem_groups(self) -> list[ProblemGroup]:
        return group_problems(self.problems)

    @cached_property
    def descriptions(self) -> list[ChangeJson]:
        return list(description_changes(self.changes))

    def accept_command(self, finding: FindingJson, identifier: str = "") -> str:
        """The command that lets a finding, or its cause, pass a check which it fails."""
        if self.command != "check" or not self.finding_fails(finding):
            return ""
        # A git baseline is named `REF (commit)`, and an id holds only against its baseline.
        names = (base["name"] for base in self.report["baselines"] if base["kind"] == "git")
        revision = next(names, "").rpartition(" (")[0]
        against = f" --against {shlex.quote(revision)}" if revision else ""
        return (
            f'stipula accept {identifier or finding["id"]} --reason "why this is intended"{against}'
        )

    @property
    def advice(self) -> tuple[str, str] | None:
        """How to pass a check that findings fail: a sentence, and the command that ends it."""
        for server in self.report.get("servers", ()):
            if "accept" in server:
                return "If you have read the changes and trust them:", server["accept"]
        for cause in (cause for section in self.sections for cause in section.causes):
            for finding in cause.open_findings:
                if command := self.accept_command(finding, cause.id):
                    return (
                        "If a change is intended, raise the contract's version in the "
                        "configuration (a break needs the next major version, or the next minor "
                        "below 1.0), or accept a cause or a finding by its id:",
                        command,
                    )
        return None


def _counts(counts: Mapping[str, int]) -> str:
    titles = _SECTION_TITLES.items()
    return ", ".join(
        f"{counts[name]:,} {title.lower()}" for name, title in titles if name in counts
    )


def _note(section: Section, cause: CauseView) -> str:
    reason = cause.acknowledgement
    return f"{section.label}: {clip(cause.message, _NOTE_WIDTH)} {reason}".rstrip()


def _description_note(change: ChangeJson) -> str:
    words = split_description(change)
    edit = [
        f"{sign} {clip(text, _NOTE_WIDTH)}"
        for sign, text in zip("-+", words[1:3], strict=True)
        if text
    ]
    where = f"{label_of(change)} {path_label(change)}".strip()
    return f"Text {change['kind']}: {where}: {' '.join(edit)}"


def _warning_note(group: ProblemGroup) -> str:
    first = group.problems[0]
    message = ": ".join(filter(None, (label_of(first), first["message"])))
    return f"Warning {group.rule} ({len(group.problems):,}): {clip(message, _NOTE_WIDTH)}"


def _describe_recording(recording: Mapping[str, Any]) -> str:
    facts = [f"{recording['calls']:,} judged"]
    set_aside = {
        "invalid": "were invalid before",
        "unknown": "name no known subject",
        "skipped": "more could not be read",
    }
    facts += [f"{recording[key]:,} {set_aside[key]}" for key in set_aside if recording.get(key)]
    owner = f" of {recording['contract']}" if recording.get("contract") else ""
    return f"Recorded calls{owner}: {', '.join(facts)}"


def _describe_baseline(baseline: Mapping[str, Any]) -> str:
    if baseline["kind"] == "none":
        return f"none, new since {baseline['name']}" if baseline["name"] else "none, no release yet"
    kind = "git revision" if baseline["kind"] == "git" else baseline["kind"]
    return f"{kind} {baseline['name']}"
