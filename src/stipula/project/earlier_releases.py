"""Holds a contract to the releases before its baseline, for data that outlives a release.

Such a release has usually been broken before, on purpose, and that was decided then. So only
those breaks count that the baseline does not have too.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from stipula.compare.report import WORST_FIRST, Cause, Finding, Report
from stipula.contract.model import Contract
from stipula.sources.releases import Release

Comparer = Callable[[Contract, Contract], Report]
_Break = tuple[str | None, ...]


def add_earlier_breaks(
    report: Report, baseline: Contract, new: Contract, earlier: Sequence[Release], compare: Comparer
) -> Report:
    """Extend `report`, which compares `baseline` with `new`.

    Each break is reported once, for the newest release that has it.
    """
    if not report.changes:
        return report
    reports: dict[str | None, Report] = {None: report}
    findings = list(report.findings)
    for release in reversed(earlier):
        comparison = compare(release.contract, new)
        breaks = _leave_out(comparison.findings, findings)
        if breaks:
            already_made = compare(release.contract, baseline).findings
            breaks = _leave_out(breaks, already_made)
        if breaks:
            reports[release.version] = comparison
            findings += [_name_release(finding, release.version) for finding in breaks]
    if len(reports) == 1:
        return report
    findings.sort(key=lambda finding: WORST_FIRST.index(finding.verdict))
    return replace(report, findings=tuple(findings), trace=partial(_trace_each, reports))


def _leave_out(findings: Iterable[Finding], known: Iterable[Finding]) -> list[Finding]:
    """Keep the findings that are not compatible, and that are not among the known ones."""
    known_breaks = set(map(_identify, known))
    serious = [finding for finding in findings if finding.verdict != "compatible"]
    return [finding for finding in serious if _identify(finding) not in known_breaks]


def _identify(finding: Finding) -> _Break:
    """Return a key by which a break is known in every release.

    A finding's id would not do, because it hashes the old constraints, which differ by release.
    """
    place = (finding.subject, finding.direction, finding.part, finding.location)
    return (*place, finding.rule, finding.verdict)


def _name_release(finding: Finding, version: str) -> Finding:
    return replace(finding, release=version, message=_mention(finding.message, version))


def _mention(message: str, version: str) -> str:
    prefix = f"Against release {version}: "
    return prefix + message.replace(prefix, "")


def _trace_each(
    reports: Mapping[str | None, Report], findings: Sequence[Finding]
) -> tuple[Cause, ...]:
    """Trace each finding's cause in the two versions that it was found between."""
    causes: list[Cause] = []
    for version, report in reports.items():
        own = tuple(finding for finding in findings if finding.release == version)
        for cause in replace(report, findings=own).causes:
            if version:
                cause = replace(cause, message=_mention(cause.message, version))
            causes.append(cause)
    causes.sort(key=lambda cause: WORST_FIRST.index(cause.verdict))
    return tuple(causes)
