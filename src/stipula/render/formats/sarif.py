"""Writes SARIF 2.1.0, for code scanning and editors."""

from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from stipula.compare.rules import RULES as COMPARE_RULES
from stipula.documents.json_types import JsonObject
from stipula.documents.writing import dump_json
from stipula.lint.rules import RULES as LINT_RULES
from stipula.render.entries import Entry, label_of
from stipula.render.escape import inert, visible
from stipula.render.notices import Notice, notices, repository_path
from stipula.render.view import ReportView

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_SUMMARY_KEYS = ("verdict", "bump", "passed", "baselines")


def write(view: ReportView) -> str:
    # GitHub ignores `suppressions`, and opens an alert for every result. So a finding that the
    # team has acknowledged is no result, which also closes the alert that it had.
    found = [notice for notice in notices(view) if not notice.entry.get("acknowledged")]
    properties = {key: view.report[key] for key in _SUMMARY_KEYS if key in view.report}
    acknowledged = _list_acknowledged(view)
    if acknowledged:
        properties["acknowledged"] = acknowledged

    rules = sorted({notice.rule for notice in found})
    driver = {
        "name": "Stipula",
        "version": version("stipula"),
        "rules": [_describe_rule(rule) for rule in rules],
    }
    run = {
        "tool": {"driver": driver},
        "results": [_write_result(notice, rules.index(notice.rule)) for notice in found],
        "properties": properties,
    }
    return inert(dump_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}))


def _list_acknowledged(view: ReportView) -> list[JsonObject]:
    return [
        {
            "id": finding["id"],
            "rule": finding["rule"],
            "subject": label_of(finding),
            "message": finding["message"],
            **finding["acknowledged"],
        }
        for finding in view.findings
        if finding.get("acknowledged")
    ]


def _describe_rule(rule: str) -> JsonObject:
    title = rule.replace("-", " ").capitalize()
    summary = title
    known = COMPARE_RULES.get(rule) or LINT_RULES.get(rule)
    if known:
        summary = known.summary
    return {
        "id": rule,
        "shortDescription": {"text": title},
        "fullDescription": {"text": _escape(summary)},
        "help": {"text": _escape(summary)},
    }


def _escape(text: str) -> str:
    """In a message, `{0}` would stand for an argument and `[text](target)` for a link."""
    return visible(text).replace("](", "\\](").replace("{", "{{").replace("}", "}}")


def _write_result(notice: Notice, rule_index: int) -> JsonObject:
    result: JsonObject = {
        "ruleId": notice.rule,
        "ruleIndex": rule_index,
        "level": notice.level,
        "message": {"text": _escape("\n".join(notice.told))},
        "locations": [_locate(notice.entry)],
    }
    finding = notice.finding
    if finding:
        result["partialFingerprints"] = {"stipulaFinding/v1": finding["id"]}
        result["properties"] = {"verdict": finding["verdict"], "witness": finding.get("witness")}
    return result


def _locate(entry: Entry) -> JsonObject:
    # GitHub refuses a whole log if one result has no file, so the repository stands in.
    path = repository_path(entry.get("file") or ".")
    uri = quote(path, errors="replace")
    if Path(path).is_absolute():
        uri = Path(path).as_uri()
    names = []
    if label_of(entry):
        names.append({"fullyQualifiedName": label_of(entry)})
    region = {"startLine": entry.get("line") or 1}
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region},
        "logicalLocations": names,
    }
