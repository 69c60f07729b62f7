"""Arranges causes for readers, by what is left to decide about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from stipula.compare.report import WORST_FIRST
from stipula.render.entries import CauseEntry, Excerpt, FindingEntry, label_of, labels_reached_by
from stipula.render.findings import FindingGroup, describe_calls, group_findings
from stipula.render.wording import join_words
from stipula.stack import cached_property


@dataclass(frozen=True)
class CauseView:
    """Joins one cause of a report to its findings, of which the most harmful comes first."""

    entry: CauseEntry | None
    """This is None for findings of which the report names no cause."""
    findings: Sequence[FindingEntry]

    @cached_property
    def open_findings(self) -> list[FindingEntry]:
        """These findings are neither compatible nor acknowledged, and so need a decision."""
        serious = [finding for finding in self.findings if finding["verdict"] != "compatible"]
        return [finding for finding in serious if not finding.get("acknowledged")]

    @cached_property
    def state(self) -> str:
        """The state is the worst open verdict, or else `acknowledged` or `compatible`."""
        if self.open_findings:
            verdicts = [finding["verdict"] for finding in self.open_findings]
            return min(verdicts, key=WORST_FIRST.index)
        if any(finding.get("acknowledged") for finding in self.findings):
            return "acknowledged"
        return "compatible"

    @property
    def rejects_calls(self) -> bool:
        """A call that worked is now refused. That is worse than a result that has changed."""
        breaks = [finding for finding in self.open_findings if finding["verdict"] == "breaking"]
        return any(finding["direction"] != "output" for finding in breaks)

    @property
    def most_calls(self) -> int:
        """This many recorded calls are hit by the finding that hits most."""
        return max(finding.get("calls", 0) for finding in self.findings)

    @cached_property
    def groups(self) -> list[FindingGroup]:
        return group_findings(self.findings)

    @cached_property
    def serious_groups(self) -> list[FindingGroup]:
        """Compatible groups are left out, unless there are no others."""
        serious = [group for group in self.groups if group.example["verdict"] != "compatible"]
        return serious or self.groups

    @cached_property
    def lead(self) -> FindingGroup:
        """The group of the first open finding that has a witness stands for the cause."""
        candidates = self.open_findings or self.findings
        witnessed = [finding for finding in candidates if finding.get("witness")]
        first = (witnessed or candidates)[0]
        return next(group for group in self.groups if first in group.findings)

    @property
    def has_own_id(self) -> bool:
        """A cause of one finding goes by that finding's id."""
        return self.entry is not None and len(self.findings) > 1

    @property
    def is_simple(self) -> bool:
        """A cause is simple if the one message of its findings says all."""
        # The message of a removed subject does not name it, so several need the cause's message.
        is_about_subjects = self.has_own_id and self.findings[0]["direction"] is None
        return len(self.groups) == 1 and not is_about_subjects

    @property
    def id(self) -> str:
        """`stipula accept` takes this id."""
        if self.entry and self.has_own_id:
            return self.entry["id"]
        return self.findings[0]["id"]

    @property
    def message(self) -> str:
        if self.entry is None:
            return join_words(self.lead.where, self.lead.example["message"], separator=": ")
        return join_words(self.entry.get("contract"), self.entry["message"], separator=": ")

    @property
    def remedies(self) -> list[str]:
        """An open break has a sentence for the owner and one for clients."""
        if self.entry is None or self.state != "breaking":
            return []
        sentences = (self.entry.get("remedy"), self.entry.get("migration"))
        return [sentence for sentence in sentences if sentence]

    @property
    def excerpts(self) -> Sequence[Excerpt]:
        if self.entry is None:
            return ()
        return self.entry.get("excerpts", ())

    @cached_property
    def subjects(self) -> list[str]:
        findings = [finding for group in self.serious_groups for finding in group.findings]
        labels = dict.fromkeys(map(label_of, findings))
        return [label for label in labels if label]

    @cached_property
    def reach(self) -> list[str]:
        """These are the subjects of all its findings, and those that use them."""
        labels = [label for finding in self.findings for label in labels_reached_by(finding)]
        return list(dict.fromkeys(labels))

    @property
    def affects(self) -> list[str]:
        return sorted({name for group in self.serious_groups for name in group.affects})

    @property
    def calls(self) -> str:
        return describe_calls(self.findings)

    @property
    def acknowledgement(self) -> str:
        """A sentence says why the cause, or a part of it, was let through."""
        acknowledged = [finding for finding in self.findings if finding.get("acknowledged")]
        if acknowledged and self.open_findings:
            return f"Acknowledged so far: {len(acknowledged):,} of them"
        sentences = dict.fromkeys(group.acknowledgement for group in self.groups)
        return join_words(*sentences)


def view_causes(causes: Sequence[CauseEntry], findings: Sequence[FindingEntry]) -> list[CauseView]:
    """Keep the report's order, except that causes which hit recorded calls come first."""
    by_id = {(finding.get("contract"), finding["id"]): finding for finding in findings}
    views = []
    for cause in causes:
        own = [by_id[cause.get("contract"), identifier] for identifier in cause["findings"]]
        views.append(CauseView(cause, own))

    traced = {id(finding) for view in views for finding in view.findings}
    untraced = [finding for finding in findings if id(finding) not in traced]
    views += [CauseView(None, group.findings) for group in group_findings(untraced)]
    return sorted(views, key=lambda view: view.most_calls, reverse=True)


def view_shares(shares: Sequence[CauseEntry], findings: Sequence[FindingEntry]) -> list[CauseView]:
    """Give each subject's share of each cause. Where a report has none, each finding is one."""
    if shares:
        return view_causes(shares, findings)
    return [CauseView(None, [finding]) for finding in findings]
