"""Compares a project's contract with an earlier version, as its configuration says."""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from stipula.compare.entry import compare
from stipula.compare.ids import qualified_id
from stipula.compare.policy import Policy
from stipula.compare.report import WORST_FIRST, Finding, Report, fails
from stipula.compare.rules import RULES
from stipula.connections.live import comparable
from stipula.contract.model import Contract
from stipula.documents.files import DISK
from stipula.documents.pointers import Json
from stipula.errors import StipulaError
from stipula.project.baselines import Baseline
from stipula.project.config import ContractConfig, Project
from stipula.project.live import lists_nothing
from stipula.sources.loading import load, source_exists


@dataclass(frozen=True)
class CompareOptions:
    """What the command line adds to the configuration."""

    direction: Literal["input", "output", "both"] | None = None
    strict: bool = False
    subjects: tuple[str, ...] = ()
    calls: tuple[Path, ...] = ()
    today: datetime.date | None = None
    """The day on which sunsets are judged, if it is not this one."""


_AS_CONFIGURED = CompareOptions()


def compare_versions(
    project: Project,
    config: ContractConfig,
    old: Contract,
    new: Contract,
    options: CompareOptions = _AS_CONFIGURED,
) -> Report:
    policy = policy_of(project, config, options)
    subjects = tuple(name for name in options.subjects if name in {*old.subjects, *new.subjects})
    if options.subjects and not subjects:
        return Report((), ())
    policy = replace(policy, subjects=subjects)
    report = compare(old, new, policy)
    if not options.calls:
        return report
    from stipula.calls.recorded.impact import with_impact  # most projects have no recording

    return with_impact(report, old, new, policy, options.calls)


def policy_of(project: Project, config: ContractConfig, options: CompareOptions) -> Policy:
    for rule in config.rules.keys() - RULES.keys():
        place = project.settings.child("contracts", config.name, "rules", rule)
        raise place.error(f"there is no rule {rule!r}; the rules are {', '.join(sorted(RULES))}")
    return Policy(
        direction=options.direction,
        strict=options.strict,
        inputs=config.inputs,
        outputs=config.outputs,
        rules=config.rules,
        subjects=options.subjects,
        formats=config.formats,
        today=options.today or datetime.date.today(),
    )


def is_deleted(project: Project, baseline: Baseline) -> bool:
    config = baseline.config
    return baseline.contract is not None and not (
        config.name in project.contracts and source_exists(config.source, DISK)
    )


def compare_with_baseline(
    project: Project, baseline: Baseline, options: CompareOptions, drifted: Json | None = None
) -> Report:
    """`drifted` is a snapshot that differs from the source. Clients meet its breaks too."""
    config, old = baseline.config, baseline.contract
    if old is None:
        return Report((), ())
    options = replace(options, calls=config.calls + options.calls)
    if is_deleted(project, baseline):
        return compare_versions(project, config, old, Contract({}, old.place), options)
    report = compare_versions(project, config, old, project.load(config.name), options)
    if drifted is None:
        return report
    try:
        before, listed = load(comparable(old, config.ignore)), comparable(drifted, config.ignore)
        after = Contract({}, old.place) if lists_nothing(listed) else load(listed)
    except StipulaError:  # it lists one name twice, say: the drift tells where
        return report
    return _merged(report, compare_versions(project, config, before, after, options))


def _merged(committed: Report, live: Report) -> Report:
    edited = {(change.subject, change.side, change.path) for change in committed.changes}
    known = {finding.id for finding in committed.findings}
    changes = (c for c in live.changes if (c.subject, c.side, c.path) not in edited)
    findings = (replace(f, file=None, line=None) for f in live.findings if f.id not in known)
    return replace(
        committed, changes=(*committed.changes, *changes), findings=(*committed.findings, *findings)
    )


def with_distinct_ids(reports: Mapping[str, Report]) -> dict[str, Report]:
    """A break that several of these contracts have is a finding of its own in each."""
    counts = Counter(finding.id for report in reports.values() for finding in report.findings)

    def distinct(name: str, finding: Finding) -> Finding:
        return (
            replace(finding, id=qualified_id(name, finding)) if counts[finding.id] > 1 else finding
        )

    return {
        name: replace(report, findings=tuple(distinct(name, one) for one in report.findings))
        for name, report in reports.items()
    }


def combined(reports: Mapping[str, Report]) -> dict[str, Json]:
    """The reports of several contracts as one, in which each entry names its `contract`."""
    reports = with_distinct_ids(reports)
    overall = Report(
        tuple(change for report in reports.values() for change in report.changes),
        tuple(finding for report in reports.values() for finding in report.findings),
    ).to_dict()
    written = {name: report.to_dict() for name, report in reports.items()}
    for key in ("causes", "changes", "findings", "recordings"):
        entries = [
            {"contract": name, **one} for name in written for one in written[name].get(key, ())
        ]
        overall |= {key: entries} if entries else {}
    overall["causes"].sort(key=lambda cause: WORST_FIRST.index(cause["verdict"]))
    return overall


def passes(findings: Iterable[Json], problems: Iterable[Json], fail_on: str) -> bool:
    is_failed = any(fails(finding, fail_on) for finding in findings)
    return not is_failed and all(problem["severity"] != "error" for problem in problems)
