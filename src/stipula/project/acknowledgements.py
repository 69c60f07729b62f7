"""What lets a finding pass: a raised version, or an entry in `contracts/<name>/accepted.toml`."""

import datetime
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

from stipula.compare.ids import qualified_id
from stipula.compare.report import Finding, Report
from stipula.contract.release_format import parse_version
from stipula.documents.document import Place
from stipula.documents.format_numbers import check_format
from stipula.documents.pointers import Json
from stipula.documents.text import read_text
from stipula.documents.toml_parser import read_toml
from stipula.documents.writing import locked, write_atomic
from stipula.project.baselines import Baseline
from stipula.project.comparison import is_deleted
from stipula.project.config import Project
from stipula.project.versions import is_enough

ACCEPTED_FORMAT = 1
_RECORDED = ("id", "rule", "subject", "location", "message")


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
    reasons = _accepted_reasons(project, config.name, baseline.release)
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


def _accepted_file(project: Project, name: str) -> Path:
    return project.home(name) / "accepted.toml"


def _accepted_reasons(project: Project, name: str, release: str | None) -> dict[str, str]:
    """The reason for each id that was accepted since `release`, the baseline's latest.

    The same break, mended and made again after a release, is a new decision.
    """
    return {
        entry["id"]: entry["reason"]
        for entry in _entries(_accepted_file(project, name))
        if release is None or Version(entry.get("since", release)) >= Version(release)
    }


def record_acceptance(
    project: Project, name: str, findings: Iterable[Finding], reason: str
) -> Path:
    import tomlkit  # slow to import, and `check` only reads

    path, releases = _accepted_file(project, name), project.releases(name)
    shared = {"reason": reason, "date": datetime.date.today().isoformat()}
    shared |= {"since": releases[-1].version} if releases else {}
    with locked([path]):
        earlier = {(old["id"], old.get("since")): n for n, old in enumerate(_entries(path))}
        text = read_text(path) if path.exists() else f"format = {ACCEPTED_FORMAT}\n"
        document: Json = tomlkit.parse(text)
        for finding in findings:
            entry = {key: getattr(finding, key) for key in _RECORDED} | shared
            if (key := (finding.id, shared.get("since"))) in earlier:
                document["accepted"][earlier[key]].update(entry)
            else:
                document.setdefault("accepted", tomlkit.aot()).append(entry)
        write_atomic(path, document.as_string())
    return path


def _entries(path: Path) -> list[dict[str, Json]]:
    if not path.exists():
        return []
    document = read_toml(path)
    root = Place(document)
    check_format(document.data.get("format"), ACCEPTED_FORMAT, root.child("format"))
    entries = document.data.get("accepted", [])
    if not isinstance(entries, list):
        raise root.child("accepted").error("write each accepted finding as an [[accepted]] table")
    for index, entry in enumerate(entries):
        fields = [entry.get(key) for key in ("id", "reason")] if isinstance(entry, dict) else [None]
        if not all(isinstance(field, str) and field.strip() for field in fields):
            raise root.child("accepted", index).error(
                "an accepted finding needs an id and a reason"
            )
        if "since" in entry and parse_version(entry["since"]) is None:
            raise root.child("accepted", index, "since").error("must be a version such as 1.2.0")
    return entries
