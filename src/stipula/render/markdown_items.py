"""Writes findings and changes as Markdown list items, for both reports and changelogs."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent

from stipula.documents.json_types import JsonValue
from stipula.render.causes import CauseView
from stipula.render.changes import ChangeGroup, captioned_values, path_label
from stipula.render.entries import ChangeEntry, label_of
from stipula.render.escape import markdown_block, markdown_code, markdown_text
from stipula.render.findings import FindingGroup, source_of
from stipula.render.wording import clip, compact_json, join_words, plural, pretty_json, some_of

_INLINE_CHARACTERS = 80
_OPEN_LINES = 12
_OPEN_CHARACTERS = 600
_UNLIMITED = 10**9


def list_item(first: str, *blocks: str) -> str:
    """Write a list item with further paragraphs or blocks inside it."""
    inside = [indent(block, "  ") for block in blocks if block]
    return "\n\n".join([f"- {first}", *inside])


def folded(summary: str, body: str) -> str:
    """Write a closed `<details>` element. `summary` must be free of users' text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


@dataclass(frozen=True)
class MarkdownItems:
    """Writes items in which each text and each list of names keeps within a limit."""

    characters: int = _UNLIMITED
    names: int = _UNLIMITED
    with_sources: bool = False
    """The contract's authors need the rule, id, file and line of a finding. Consumers do not."""

    def text(self, text: str) -> str:
        return markdown_text(clip(text, self.characters))

    def code(self, text: str) -> str:
        return markdown_code(clip(text, self.characters))

    def value(self, caption: str, value: JsonValue, inline_up_to: int = _INLINE_CHARACTERS) -> str:
        """Write a short value in the caption's line, and a longer one in a block or a fold."""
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
        """Write the subjects, the place and the message of a group."""
        subjects = group.subjects
        if len(subjects) > 1:
            who = plural(len(subjects), "subject")
        else:
            who = "".join(map(self.code, subjects))
        where = join_words(who, self.spot(group))
        return join_words(where, self.text(group.example["message"]), separator=": ")

    def spot(self, group: FindingGroup) -> str:
        """Write which value of its subject a finding is about, and the place in that value."""
        finding = group.example
        side: str | None = finding["direction"]
        if finding.get("part"):
            side = self.code(finding["part"])
        if finding["location"]:
            return join_words(side, self.code(finding["location"]))
        return side or ""

    def finding(self, group: FindingGroup, remedy: str = "") -> str:
        return list_item(
            self.finding_line(group),
            self._witness(group),
            self.text(remedy),
            self.text(group.calls),
            self.text(group.acknowledgement),
            _join_facts(self._finding_facts(group)),
        )

    def cause(self, cause: CauseView, groups: Sequence[FindingGroup]) -> str:
        """Write a cause with `groups` inside it. Without any, one witness stands for all."""
        remedy = " ".join(cause.remedies)
        identity = ""
        if self.with_sources and cause.has_own_id:
            identity = f"Cause id {self.code(cause.id)}"
        if groups and cause.is_simple:
            item = self.finding(cause.lead, remedy)
            return join_words(item, indent(identity, "  "), separator="\n\n")
        if groups:
            findings = [self.finding(group) for group in groups]
            return list_item(self.text(cause.message), self.text(remedy), identity, *findings)
        return list_item(
            self.text(cause.message),
            self._witness(cause.lead, _OPEN_CHARACTERS // 2),
            self.text(remedy),
            self.text(cause.calls),
            self.text(cause.acknowledgement),
            _join_facts([identity, *self._cause_facts(cause)]),
        )

    def _witness(self, group: FindingGroup, width: int | None = None) -> str:
        shown = group.witness_text(width)
        witness = group.example.get("witness")
        if shown is None or witness is None:
            return ""
        caption = self.text(shown.caption)
        if shown.language == "http":
            return f"{caption}:\n\n{markdown_block(clip(shown.text, self.characters), 'http')}"
        if width:
            return f"{caption}: {markdown_code(shown.text)}"
        return self.value(caption, witness["value"], _OPEN_CHARACTERS)

    def _cause_facts(self, cause: CauseView) -> list[str]:
        if cause.is_simple:
            return self._finding_facts(cause.lead)
        count = sum(len(group.findings) for group in cause.serious_groups)
        return [
            plural(count, "finding"),
            self._list_names("in", cause.subjects),
            self._list_names("used by", cause.affects),
        ]

    def _finding_facts(self, group: FindingGroup) -> list[str]:
        finding = group.example
        facts = []
        if self.with_sources:
            facts.append(f"Rule {self.code(finding['rule'])}")
        if len(group.findings) > 1:
            facts.append(self._list_names("in", group.members(with_ids=self.with_sources)))
        elif self.with_sources:
            facts.append(f"id {self.code(finding['id'])}")
            if finding.get("file"):
                facts.append(self.code(source_of(finding)))
        facts.append(self._list_names("used by", group.affects))
        return facts

    def _list_names(self, lead: str, names: Sequence[str]) -> str:
        if not names:
            return ""
        return f"{lead} {some_of(names, self.names, self.code)}"

    def change_line(self, change: ChangeEntry) -> str:
        return f"{change['kind']} {self.text(path_label(change))}"

    def change(self, change: ChangeEntry) -> str:
        values = [self.value(caption, value) for caption, value in captioned_values(change)]
        return list_item(self.change_line(change), *values)

    def change_heading(self, group: ChangeGroup) -> str:
        if not group.subjects:
            return "#### Added and removed"
        if len(group.subjects) > 1:
            names = some_of(group.subjects, self.names, self.code)
            return f"#### In each of {plural(len(group.subjects), 'subject')}\n\n{names}"
        if label_of(group.changes[0]):
            return f"#### {self.code(group.subjects[0])}"
        # What belongs to no subject has words, such as "the contract", in place of a name.
        return f"#### {group.subjects[0].capitalize()}"


def _join_facts(facts: Sequence[str]) -> str:
    line = join_words(*facts, separator=" · ")
    return line[:1].upper() + line[1:]
