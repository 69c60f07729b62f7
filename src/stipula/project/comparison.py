"""Compares a project's contract with earlier versions, as its configuration says."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.compare.report import Report
from stipula.compare.rules import RULES
from stipula.connections.live import comparable
from stipula.contract.model import Contract
from stipula.documents.files import DISK
from stipula.documents.json_types import JsonObject
from stipula.errors import StipulaError
from stipula.project.baselines import Baseline, make_release_baseline
from stipula.project.config import ContractConfig, Project
from stipula.project.earlier_releases import add_earlier_breaks
from stipula.project.live import lists_nothing, load_live
from stipula.sources.loading import load, source_exists
from stipula.sources.releases import Release


@dataclass(frozen=True)
class CompareOptions:
    """Holds what the command line adds to the configuration."""

    direction: Literal["input", "output", "both"] | None = None
    strict: bool = False
    subjects: tuple[str, ...] = ()
    calls: tuple[Path, ...] = ()
    today: datetime.date | None = None
    """Sunsets are judged as on this day, if one is given."""


_AS_CONFIGURED = CompareOptions()
_NO_CHANGES = Report((), ())


def policy_of(project: Project, config: ContractConfig, options: CompareOptions) -> Policy:
    """Join a contract's settings and the command line's options into one policy."""
    for rule in config.rules.keys() - RULES.keys():
        place = project.settings.child("contracts", config.name, "rules", rule)
        raise place.error(f"there is no rule {rule!r}; the rules are {', '.join(sorted(RULES))}")
    return Policy(
        direction=options.direction,
        strict=options.strict or config.strict,
        inputs=config.inputs,
        outputs=config.outputs,
        rules=config.rules,
        subjects=options.subjects,
        formats=config.formats,
        today=options.today or datetime.date.today(),
    )


def is_deleted(project: Project, baseline: Baseline) -> bool:
    """Tell whether a contract that the baseline has is gone from the configuration or the disk."""
    if baseline.contract is None:
        return False
    config = baseline.config
    return config.name not in project.contracts or not source_exists(config.source, DISK)


def compare_with_releases(
    project: Project,
    config: ContractConfig,
    releases: Sequence[Release],
    new: Contract,
    options: CompareOptions = _AS_CONFIGURED,
) -> Report:
    """Compare `new` with the last of `releases`, or with all if the configuration says so."""
    return _compare(project, make_release_baseline(config, releases), new, options)


def compare_with_baseline(
    project: Project, baseline: Baseline, options: CompareOptions, drifted: JsonObject | None = None
) -> Report:
    """Compare a contract's source with its baseline.

    `drifted` is a snapshot of the live server that differs from the source. Clients meet its
    breaks too, so they are added.
    """
    config = baseline.config
    old = baseline.contract
    if old is None:
        return _NO_CHANGES
    options = replace(options, calls=config.calls + options.calls)
    if is_deleted(project, baseline):
        return _compare(project, baseline, Contract({}, old.place), options)
    report = _compare(project, baseline, project.load(config.name), options)
    if drifted is None:
        return report

    try:
        before = load(comparable(old, config.ignore))
        after = Contract({}, old.place)
        if not lists_nothing(drifted):
            after = load_live(config, drifted)
    except StipulaError:
        # The server lists one name twice, say. The problem `live-drift` tells where.
        return report
    live = _compare(project, replace(baseline, contract=before), after, options)
    return _add_live(report, live)


def _compare(
    project: Project, baseline: Baseline, new: Contract, options: CompareOptions
) -> Report:
    """Compare `new` with the baseline and its earlier releases, and count the recorded calls."""
    old = baseline.contract
    if old is None:
        return _NO_CHANGES
    policy = policy_of(project, baseline.config, options)

    # A check asks this once for the changelog and once for the gate.
    question = (old, new, policy, list(baseline.earlier))
    asked, report = project.last_comparisons.get(baseline.config.name, (None, _NO_CHANGES))
    if asked != question:
        report = _compare_pair(old, new, policy)
        compare_pair = partial(_compare_pair, policy=policy)
        report = add_earlier_breaks(report, old, new, baseline.earlier, compare_pair)
        project.last_comparisons[baseline.config.name] = (question, report)

    own_policy = _restrict(policy, old, new)
    if not options.calls or own_policy is None:
        return report
    from stipula.calls.recorded.impact import with_impact  # Most projects have no recording.

    # Recorded calls show what today's clients send, and nothing of the data of an older release.
    current = tuple(finding for finding in report.findings if finding.release is None)
    earlier = tuple(finding for finding in report.findings if finding.release)
    counted = with_impact(replace(report, findings=current), old, new, own_policy, options.calls)
    return replace(counted, findings=(*counted.findings, *earlier))


def _compare_pair(old: Contract, new: Contract, policy: Policy) -> Report:
    own_policy = _restrict(policy, old, new)
    if own_policy is None:
        return _NO_CHANGES
    return compare(old, new, own_policy)


def _restrict(policy: Policy, old: Contract, new: Contract) -> Policy | None:
    """Keep only the chosen subjects that this contract has. Return None if it has none."""
    own = tuple(name for name in policy.subjects if name in old.subjects or name in new.subjects)
    if policy.subjects and not own:
        return None
    return replace(policy, subjects=own)


def _add_live(committed: Report, live: Report) -> Report:
    """Add the changes and findings that only the live server shows.

    They are written in no file, so they have no line.
    """
    edited = {(change.subject, change.side, change.path) for change in committed.changes}
    changes = list(committed.changes)
    for change in live.changes:
        if (change.subject, change.side, change.path) not in edited:
            changes.append(change)

    known = {finding.id for finding in committed.findings}
    findings = list(committed.findings)
    for finding in live.findings:
        if finding.id not in known:
            findings.append(replace(finding, file=None, line=None))
    return replace(committed, changes=tuple(changes), findings=tuple(findings))
