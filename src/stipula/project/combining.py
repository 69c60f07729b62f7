"""Joins the reports of several contracts into the one report of a check."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from stipula.compare.ids import qualified_id
from stipula.compare.report import WORST_FIRST, Report, fails
from stipula.documents.json_types import JsonObject

_LISTS = ("causes", "changes", "findings", "recordings")


def with_distinct_ids(reports: Mapping[str, Report]) -> dict[str, Report]:
    """Give a break that several contracts have an id of its own in each."""
    counts = Counter(finding.id for report in reports.values() for finding in report.findings)
    distinct = {}
    for name, report in reports.items():
        findings = []
        for finding in report.findings:
            if counts[finding.id] > 1:
                finding = replace(finding, id=qualified_id(name, finding))
            findings.append(finding)
        distinct[name] = replace(report, findings=tuple(findings))
    return distinct


def combine(reports: Mapping[str, Report]) -> JsonObject:
    """Write the reports as one JSON report, in which each entry names its `contract`."""
    reports = with_distinct_ids(reports)
    overall = Report(
        tuple(change for report in reports.values() for change in report.changes),
        tuple(finding for report in reports.values() for finding in report.findings),
    )
    whole: JsonObject = {"verdict": overall.verdict, "bump": overall.bump}
    whole |= {"causes": [], "changes": [], "findings": []}
    for name, report in reports.items():
        written = report.to_dict()
        for key in _LISTS:
            for entry in written.get(key, ()):
                whole.setdefault(key, []).append({"contract": name, **entry})
    whole["causes"].sort(key=lambda cause: WORST_FIRST.index(cause["verdict"]))
    return whole


def make_problem(
    rule: str,
    message: str,
    *,
    fix: str | None = None,
    file: str | None = None,
    line: int | None = None,
    subject: str = "",
    severity: str = "error",
) -> JsonObject:
    """Write one entry of a report's `problems`, which are the faults that are not findings."""
    problem: JsonObject = {
        "rule": rule,
        "severity": severity,
        "subject": subject,
        "message": message,
        "file": file,
        "line": line,
    }
    if fix:
        problem["fix"] = fix
    return problem


def passes(findings: Iterable[JsonObject], problems: Iterable[JsonObject], fail_on: str) -> bool:
    """Tell whether a report passes: no finding fails at `fail_on`, and no problem is an error."""
    if any(fails(finding, fail_on) for finding in findings):
        return False
    return all(problem["severity"] != "error" for problem in problems)
