"""Rewrites the table of rules in docs/lint.md: `python -m scripts.lint_manual`."""

import json
from pathlib import Path

from stipula.documents.json_types import JsonValue
from stipula.documents.writing import write_atomic
from stipula.lint.rule import LintRule
from stipula.lint.rules import RULES
from stipula.render.escape import markdown_code, markdown_text
from stipula.render.wording import clip

PAGE = Path(__file__).parent.parent / "docs" / "lint.md"
HEADING = "## Every rule\n"


def _write_code(value: JsonValue) -> str:
    return markdown_code(clip(json.dumps(value), 140))


def _write_section(rule: LintRule) -> str:
    summary = f"**{rule.severity.capitalize()}.** {markdown_text(rule.summary)}"
    if rule.clients:
        summary += f" Clients: {', '.join(rule.clients)}."
    lines = [f"### {rule.id}\n", f"{summary}\n", f"- Fix: {markdown_text(rule.fix)}"]
    example = rule.example
    if example:
        spot = "In the tool"
        if example.pointer:
            spot = f"At {markdown_code(example.pointer)}"
        before = _write_code(example.before)
        after = _write_code(example.after)
        lines.append(f"- {spot}: {before} becomes {after}")
    lines.append(f"- Source: <{rule.source}> ({rule.date})\n")
    return "\n".join(lines)


def updated(page: str) -> str:
    """Return the page with all that follows `HEADING` written anew."""
    sections = [_write_section(RULES[name]) for name in sorted(RULES)]
    return "\n".join([page.partition(HEADING)[0] + HEADING, *sections])


if __name__ == "__main__":
    write_atomic(PAGE, updated(PAGE.read_text(encoding="utf-8")))
