"""Rewrites the table of rules in docs/lint.md: `python -m scripts.lint_manual`."""

import json
from pathlib import Path

from stipula.documents.pointers import Json
from stipula.documents.writing import write_atomic
from stipula.lint.rule import LintRule
from stipula.lint.rules import RULES
from stipula.render.escape import markdown_code, markdown_text
from stipula.render.wording import clip

PAGE = Path(__file__).parent.parent / "docs" / "lint.md"
HEADING = "## Every rule\n"


def _code(value: Json) -> str:
    return markdown_code(clip(json.dumps(value), 140))


def _section(rule: LintRule) -> str:
    clients = f" Clients: {', '.join(rule.clients)}." if rule.clients else ""
    lines = [
        f"### {rule.id}\n",
        f"**{rule.severity.capitalize()}.** {markdown_text(rule.summary)}{clients}\n",
        f"- Fix: {markdown_text(rule.fix)}",
    ]
    if example := rule.example:
        spot = f"At {markdown_code(example.pointer)}" if example.pointer else "In the tool"
        lines.append(f"- {spot}: {_code(example.before)} becomes {_code(example.after)}")
    return "\n".join([*lines, f"- Source: <{rule.source}> ({rule.date})\n"])


def updated(page: str) -> str:
    sections = (_section(RULES[name]) for name in sorted(RULES))
    return "\n".join([page.partition(HEADING)[0] + HEADING, *sections])


if __name__ == "__main__":
    write_atomic(PAGE, updated(PAGE.read_text(encoding="utf-8")))
