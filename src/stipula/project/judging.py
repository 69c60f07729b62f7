"""One contract against its baseline: changes, findings, and which of them are acknowledged."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from stipula.compare.ids import qualified_id
from stipula.compare.report import Report
from stipula.contract.model import Contract
from stipula.documents.files import DISK
from stipula.documents.pointers import Json
from stipula.endpoints.mcp.matching import comparable
from stipula.errors import StipulaError
from stipula.project.acceptances import accepted_reasons
from stipula.project.baselines import Baseline
from stipula.project.comparing import Options, compare_versions
from stipula.project.config import Project
from stipula.project.live import lists_nothing
from stipula.project.versions import is_enough
from stipula.sources.loading import load, source_exists


def is_deleted(project: Project, baseline: Baseline) -> bool:
    config = baseline.config
    return baseline.contract is not None and not (
        config.name in project.contracts and source_exists(config.source, DISK)
    )


def judge(
    project: Project, baseline: Baseline, options: Options, drifted: Json | None = None
) -> Report:
    """`drifted` is a snapshot that differs from the source. Clients meet its breaks too."""
    config, old = baseline.config, baseline.contract
    if old is None:
        return Report((), ())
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
    return Report((*committed.changes, *changes), (*committed.findings, *findings))


def distinct_ids(reports: Mapping[str, Report]) -> list[str]:
    """For each finding of these contracts, in order. A break that several have is one in each."""
    found = [(name, finding) for name, report in reports.items() for finding in report.findings]
    counts = Counter(finding.id for _, finding in found)
    return [one.id if counts[one.id] == 1 else qualified_id(name, one) for name, one in found]


def version_announces(project: Project, baseline: Baseline, bump: str) -> bool:
    """Whether the configured version is at least `bump` above the baseline's."""
    old, new = baseline.version, baseline.config.version
    if old is None and (releases := project.releases(baseline.config.name)):
        old = releases[-1].version
    if is_deleted(project, baseline) or old is None or new is None:
        return False
    return is_enough(old, new, bump)


def acknowledged_findings(project: Project, baseline: Baseline, report: Report) -> list[Json]:
    config = baseline.config
    reasons = accepted_reasons(project, config.name, baseline.release)
    announced = {bump: version_announces(project, baseline, bump) for bump in ("major", "minor")}
    entries = []
    for finding in report.findings:
        entry = {"contract": config.name, **finding.to_dict()}
        needed = "minor" if finding.verdict == "review" else "major"
        if reason := reasons.get(finding.id) or reasons.get(qualified_id(config.name, finding)):
            entry["acknowledged"] = {"by": "accepted", "reason": reason}
        elif finding.verdict != "compatible" and announced[needed]:
            entry["acknowledged"] = {"by": "version", "reason": f"raised to {config.version}"}
        entries.append(entry)
    return entries
