"""Decides which findings pass: those that a raised version announces, and the accepted ones."""

from packaging.version import Version

from stipula.compare.ids import accepting_ids
from stipula.compare.report import Report
from stipula.documents.json_types import JsonObject
from stipula.project.acceptances import read_acceptances
from stipula.project.baselines import Baseline
from stipula.project.comparison import is_deleted
from stipula.project.config import Project
from stipula.project.versions import is_enough

# A version must rise by this much to announce a finding of each verdict.
_NEEDED_BUMPS = {"breaking": "major", "undecided": "major", "review": "minor"}


def version_announces(project: Project, baseline: Baseline, bump: str) -> bool:
    """Tell whether the configured version is at least `bump` above the baseline's."""
    old = baseline.version or project.latest_version(baseline.config.name)
    new = baseline.config.version
    if old is None or new is None or is_deleted(project, baseline):
        return False
    return is_enough(old, new, bump)


def acknowledge_findings(project: Project, baseline: Baseline, report: Report) -> list[JsonObject]:
    """Return the report's findings as entries that say what, if anything, lets each pass."""
    config = baseline.config
    reasons = _read_reasons(project, baseline)
    announced = [
        verdict
        for verdict, bump in _NEEDED_BUMPS.items()
        if version_announces(project, baseline, bump)
    ]
    entries = []
    for finding in report.findings:
        entry = {"contract": config.name, **finding.to_dict()}
        accepted = []
        if reasons:
            accepted = [key for key in accepting_ids(config.name, finding) if key in reasons]
        if accepted:
            entry["acknowledged"] = {"by": "accepted", "reason": reasons[accepted[0]]}
        elif finding.verdict in announced:
            entry["acknowledged"] = {"by": "version", "reason": f"raised to {config.version}"}
        entries.append(entry)
    return entries


def _read_reasons(project: Project, baseline: Baseline) -> dict[str, str]:
    """Return the reason for each id that was accepted since the baseline's latest release.

    The same break, mended and made again after a release, is a new decision.
    """
    reasons = {}
    for acceptance in read_acceptances(project.home(baseline.config.name)):
        if acceptance.since and baseline.release:
            is_current = Version(acceptance.since) >= Version(baseline.release)
        else:
            is_current = True
        if is_current:
            reasons[acceptance.id] = acceptance.reason
    return reasons
