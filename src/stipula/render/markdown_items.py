"""Findings and changes as Markdown list items, for both reports and changelogs."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from stipula.render.causes import CauseView
from stipula.render.changes import ChangeGroup, ChangeJson, captioned_values, path_label
from stipula.render.escape import markdown_block, markdown_code, markdown_text
from stipula.render.findings import FindingGroup, label_of, source_of
from stipula.render.wording import clip, compact_json, plural, pretty_json, some_of

_INLINE_CHARACTERS = 80
_OPEN_LINES = 12
_OPEN_CHARACTERS = 600
_UNLIMITED = 10**9


def list_item(first: str, *blocks: str) -> str:
    """A list item with further paragraphs or blocks inside it."""
    return "\n\n".join([f"- {first}", *(indent(block, "  ") for block in blocks if block)])


def folded(summary: str, body: str) -> str:
    """A closed `<details>` element. `summary` must be free of users' text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


@dataclass(frozen=True)
class MarkdownItems:
    """Writes items, each part of them within these limits."""

    characters: int = _UNLIMITED
    names: int = _UNLIMITED
    with_sources: bool = False
    """Whether findings show their id, file and line."""

    def text(self, text: str) -> str:
        return markdown_text(clip(text, self.characters))

    def code(self, text: str) -> str:
        return markdown_code(clip(text, self.characters))

    def value(self, caption: str, value: Any, inline_up_to: int = _INLINE_CHARACTERS) -> str:
        """A value after its caption: in the line if short, in a block if not, folded if long."""
        compact = compact_json(value)
        if len(compact) <= inline_up_to:
            return f"{caption}: {markdown_code(compact)}"
        pretty = pretty_json(value)
        block = markdown_block(clip(pretty, self.characters), "json")
        lines = pretty.count("\n") + 1
        if lines <= _OPEN_LINES and len(pretty) <= _OPEN_CHARACTERS:
            return f"{caption}:\n\n{block}"
        return f"{caption}:\n\n{folded(plural(lines, 'line'), block)}"

    def finding_line(self, group: FindingGroup) -> str:
        finding, subjects = group.example, group.subjects
        many = len(subjects) > 1
        who = [plural(len(subjects), "subject")] if many else [self.code(s) for s in subjects]
        location = finding["location"] and self.code(finding["location"])
        side = self.code(finding["part"]) if finding.get("part") else finding["direction"]
        where = " ".join(filter(None, [*who, side, location]))
        return ": ".join(filter(None, [where, self.text(finding["message"])]))

    def finding(self, group: FindingGroup, *remarks: str) -> str:
        return list_item(
            self.finding_line(group),
            self._witness(group),
            *map(self.text, (*remarks, group.calls, group.acknowledgement)),
            " · ".join(self._finding_facts(group)),
        )

    def cause(self, cause: CauseView, groups: Sequence[FindingGroup]) -> str:
        """With these of its findings inside it, or else with one witness for them all."""
        remedy = " ".join(cause.remedies)
        has_id = self.with_sources and cause.entry and len(cause.findings) > 1
        facts = [f"Cause id {self.code(cause.id)}"] if has_id else []
        if groups and cause.is_simple:
            return "\n\n".join([self.finding(cause.lead, remedy), *(f"  {one}" for one in facts)])
        if groups:
            findings = map(self.finding, groups)
            return list_item(self.text(cause.message), self.text(remedy), *facts, *findings)
        if cause.is_simple:
            facts += self._finding_facts(cause.lead)
        else:
            facts.append(plural(sum(len(one.findings) for one in cause.serious_groups), "finding"))
            for lead, names in (("in", cause.subjects), ("used by", cause.affects)):
                facts += [f"{lead} {some_of(names, self.names, self.code)}"] if names else []
        return list_item(
            self.text(cause.message),
            self._witness(cause.lead, _OPEN_CHARACTERS // 2),
            *map(self.text, (remedy, cause.calls, cause.acknowledgement)),
            " · ".join(facts),
        )

    def _witness(self, group: FindingGroup, width: int | None = None) -> str:
        if not (witness := group.witness_text(width)):
            return ""
        caption = self.text(witness.caption)
        if witness.language == "http":
            return f"{caption}:\n\n{markdown_block(clip(witness.text, self.characters), 'http')}"
        if width:
            return f"{caption}: {markdown_code(witness.text)}"
        return self.value(caption, group.example["witness"]["value"], _OPEN_CHARACTERS)

    def _finding_facts(self, group: FindingGroup) -> list[str]:
        finding = group.example
        facts = [f"Rule {self.code(finding['rule'])}"]
        if len(group.findings) > 1:
            members = group.members(with_ids=self.with_sources)
            facts.append(f"in {some_of(members, self.names, self.code)}")
        elif self.with_sources:
            facts.append(f"id {self.code(finding['id'])}")
            facts += [self.code(source_of(finding))] if finding.get("file") else []
        if group.affects:
            facts.append(f"used by {some_of(group.affects, self.names, self.code)}")
        return facts

    def change_line(self, change: ChangeJson) -> str:
        return f"{change['kind']} {self.text(path_label(change))}"

    def change(self, change: ChangeJson) -> str:
        values = (self.value(caption, value) for caption, value in captioned_values(change))
        return list_item(self.change_line(change), *values)

    def change_heading(self, group: ChangeGroup) -> str:
        if len(group.subjects) <= 1:
            name = self.code if label_of(group.changes[0]) else str.capitalize
            return "#### " + ("".join(map(name, group.subjects)) or "Added and removed")
        names = some_of(group.subjects, self.names, self.code)
        return f"#### In each of {plural(len(group.subjects), 'subject')}\n\n{names}"
