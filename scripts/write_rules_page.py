"""Writes docs/rules.md by running the example of every rule."""

import json
import textwrap
from pathlib import Path

from stipula.compare.entry import compare
from stipula.compare.policy import Policy
from stipula.compare.report import Report
from stipula.compare.rules import RULES, Rule
from stipula.documents.writing import write_atomic
from stipula.sources.loading import load

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules.md"

_OPENING = """\
# Rules

Every finding names one of these rules. Their ids are stable. [Verdicts](verdicts.md) explains the
levels, and how a team sets its own for a rule.

`python -m scripts.write_rules_page` writes this page from `src/stipula/compare/rules.toml`.

| Rule | Verdict of its example |
|---|---|
"""


def report_of(rule: Rule) -> Report:
    return compare(load(rule.before), load(rule.after), Policy(**rule.options))


def _entry(rule: Rule) -> str:
    finding = report_of(rule).findings[0]
    rows = {"before": json.dumps(rule.before), "after": json.dumps(rule.after), **rule.options}
    rows[finding.verdict] = finding.message
    if finding.witness:
        text = finding.witness.get("http") or json.dumps(finding.witness["value"])
        rows["witness"] = textwrap.indent("\n".join(text.strip().splitlines()), " " * 11).lstrip()
    lines = "".join(f"{label:<11}{text}\n" for label, text in rows.items())
    return f"\n## {rule.id}\n\n{rule.summary}\n\n```text\n{lines}```\n"


def page() -> str:
    index = "".join(f"| [{name}](#{name}) | {rule.verdict} |\n" for name, rule in RULES.items())
    return _OPENING + index + "".join(map(_entry, RULES.values()))


if __name__ == "__main__":
    write_atomic(PAGE, page())
