"""Causes, arranged for readers: by what is left to decide about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.compare.report import WORST_FIRST
from stipula.render.findings import (
    FindingGroup,
    FindingJson,
    describe_calls,
    group_findings,
    label_of,
)
from stipula.stack import cached_property


@dataclass(frozen=True)
class CauseView:
    entry: Mapping[str, Any]
    """What the report holds. Empty for findings that it names no cause of."""
    findings: Sequence[FindingJson]
    """The most harmful first."""

    @cached_property
    def open_findings(self) -> list[FindingJson]:
        """Those that still need a decision."""
        serious = (finding for finding in self.findings if finding["verdict"] != "compatible")
        return [finding for finding in serious if not finding.get("acknowledged")]

    @cached_property
    def state(self) -> str:
        """The worst verdict that is open, or else `acknowledged` or `compatible`."""
        if self.open_findings:
            return str(min((one["verdict"] for one in self.open_findings), key=WORST_FIRST.index))
        is_acknowledged = any(finding.get("acknowledged") for finding in self.findings)
        return "acknowledged" if is_acknowledged else "compatible"

    @cached_property
    def groups(self) -> list[FindingGroup]:
        return group_findings(self.findings)

    @cached_property
    def serious_groups(self) -> list[FindingGroup]:
        serious = [group for group in self.groups if group.example["verdict"] != "compatible"]
        return serious or self.groups

    @cached_property
    def lead(self) -> FindingGroup:
        """The findings that stand for it: the first open ones that have a witness."""
        candidates = self.open_findings or self.findings
        first = next((one for one in candidates if one.get("witness")), candidates[0])
        return next(group for group in self.groups if any(one is first for one in group.findings))

    @property
    def is_simple(self) -> bool:
        """Whether one sentence of its findings says all. That of a removal names no subject."""
        is_family = self.entry and self.findings[1:] and self.findings[0]["direction"] is None
        return len(self.groups) == 1 and not is_family

    @property
    def id(self) -> str:
        """What accepts it: the finding's own id where there is just one."""
        return str(self.entry["id"] if self.entry and self.findings[1:] else self.findings[0]["id"])

    @property
    def message(self) -> str:
        if not self.entry:
            return ": ".join(filter(None, (self.lead.where, self.lead.example["message"])))
        return ": ".join(filter(None, (self.entry.get("contract"), self.entry["message"])))

    @property
    def remedies(self) -> list[str]:
        keys = ("remedy", "migration") if self.state == "breaking" else ()
        return [self.entry[key] for key in keys if key in self.entry]

    @property
    def excerpts(self) -> Sequence[Mapping[str, Any]]:
        return self.entry.get("excerpts") or ()

    @cached_property
    def subjects(self) -> list[str]:
        labels = (label_of(one) for group in self.serious_groups for one in group.findings)
        return list(filter(None, dict.fromkeys(labels)))

    @property
    def affects(self) -> list[str]:
        return sorted({name for group in self.serious_groups for name in group.affects})

    @property
    def calls(self) -> str:
        return describe_calls(self.findings)

    @property
    def acknowledgement(self) -> str:
        done = [group for group in self.groups if group.acknowledgement]
        if done and self.open_findings:
            return f"Acknowledged so far: {sum(len(group.findings) for group in done):,} of them"
        return done[0].acknowledgement if done else ""


def view_causes(report: Mapping[str, Any]) -> list[CauseView]:
    """In the report's order, but that those which hit recorded calls come first."""
    findings = report.get("findings") or ()
    by_id = {(finding.get("contract"), finding["id"]): finding for finding in findings}
    causes = []
    for cause in report.get("causes", ()):
        keys = [(cause.get("contract"), identifier) for identifier in cause["findings"]]
        causes.append(CauseView(cause, [by_id[key] for key in keys]))
    traced = {id(finding) for cause in causes for finding in cause.findings}
    others = (finding for finding in findings if id(finding) not in traced)
    causes += (CauseView({}, group.findings) for group in group_findings(others))
    return sorted(causes, key=lambda cause: -max(one.get("calls", 0) for one in cause.findings))
