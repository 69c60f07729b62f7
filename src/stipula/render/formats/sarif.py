"""SARIF 2.1.0, for code scanning and editors."""

import re
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from stipula.documents import Json, dump_json
from stipula.render.digest import Digest
from stipula.render.escape import visible
from stipula.render.findings import label_of
from stipula.render.notices import Notice, notices
from stipula.render.paths import repository_path

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# In a SARIF message `[text](target)` is a link, and `{0}` stands for an argument.
_LINK = re.compile(r"\](?=\()")
_PLACEHOLDER = re.compile(r"\{(\d+)\}")


def write(digest: Digest) -> str:
    found = notices(digest)
    rules = sorted({notice.rule for notice in found})
    driver = {"name": "Stipula", "version": version("stipula"), "rules": list(map(_rule, rules))}
    summary = ("verdict", "bump", "passed", "baselines")
    run = {
        "tool": {"driver": driver},
        "results": [_result(notice, rules.index(notice.rule)) for notice in found],
        "properties": {key: digest.report[key] for key in summary if key in digest.report},
    }
    return dump_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: str) -> Json:
    return {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}


def _result(notice: Notice, rule_index: int) -> Json:
    entry = notice.entry
    text = _PLACEHOLDER.sub(r"{{\1}}", _LINK.sub(r"\\]", visible("\n".join(notice.told))))
    result = {
        "ruleId": notice.rule,
        "ruleIndex": rule_index,
        "level": notice.level,
        "message": {"text": text},
        "locations": _locations(notice),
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


def _locations(notice: Notice) -> list[Json]:
    entry = notice.entry
    location: dict[str, Json] = {}
    if entry.get("file"):
        path = repository_path(entry["file"])
        uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path)
        location["physicalLocation"] = {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": entry.get("line") or 1},
        }
    if label_of(entry):
        location["logicalLocations"] = [{"fullyQualifiedName": label_of(entry)}]
    return [location] if location else []
