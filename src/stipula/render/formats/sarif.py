"""SARIF 2.1.0, for code scanning and editors."""

from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from stipula.compare.rules import RULES as COMPARE_RULES
from stipula.documents.pointers import Json
from stipula.documents.writing import dump_json
from stipula.lint.rules import RULES as LINT_RULES
from stipula.render.escape import inert, visible
from stipula.render.findings import label_of
from stipula.render.notices import Notice, notices, repository_path
from stipula.render.view import ReportView

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def write(view: ReportView) -> str:
    found = notices(view)
    rules = sorted({notice.rule for notice in found})
    driver = {"name": "Stipula", "version": version("stipula"), "rules": list(map(_rule, rules))}
    summary = ("verdict", "bump", "passed", "baselines")
    run = {
        "tool": {"driver": driver},
        "results": [_result(notice, rules.index(notice.rule)) for notice in found],
        "properties": {key: view.report[key] for key in summary if key in view.report},
    }
    return inert(dump_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}))


def _rule(rule: str) -> Json:
    title = rule.replace("-", " ").capitalize()
    known = COMPARE_RULES.get(rule) or LINT_RULES.get(rule)
    summary = {"text": _plain(known.summary if known else title)}
    return {
        "id": rule,
        "shortDescription": {"text": title},
        "fullDescription": summary,
        "help": summary,
    }


def _plain(text: str) -> str:
    """In a message, `{0}` would stand for an argument and `[text](target)` for a link."""
    return visible(text).replace("](", "\\](").replace("{", "{{").replace("}", "}}")


def _result(notice: Notice, rule_index: int) -> Json:
    entry = notice.entry
    result = {
        "ruleId": notice.rule,
        "ruleIndex": rule_index,
        "level": notice.level,
        "message": {"text": _plain("\n".join(notice.told))},
        "locations": [_location(notice)],
    }
    if "id" in entry:
        result["partialFingerprints"] = {"stipulaFinding/v1": entry["id"]}
        result["properties"] = {key: entry.get(key) for key in ("verdict", "witness")}
    if entry.get("acknowledged"):
        reason = entry["acknowledged"]["reason"]
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": reason}
        ]
    return result


def _location(notice: Notice) -> Json:
    entry = notice.entry
    # GitHub refuses a whole log if one result has no file, so the repository stands in.
    path = repository_path(entry.get("file") or ".")
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="replace")
    region = {"startLine": entry.get("line") or 1}
    names = [{"fullyQualifiedName": label_of(entry)}] if label_of(entry) else []
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region},
        "logicalLocations": names,
    }
