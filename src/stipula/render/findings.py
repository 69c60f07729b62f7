"""Groups findings for readers, so that one is told once however many subjects share it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import from_pointer, to_pointer
from stipula.render.entries import FindingEntry, label_of
from stipula.render.wording import clip, compact_json, join_words, plural
from stipula.stack import cached_property

# Findings that agree in all of these differ only in their subjects.
_SHARED_KEYS = (
    *("contract", "rule", "verdict", "direction", "part", "location", "message"),
    *("acknowledged", "reason"),
)
_WITNESS_CAPTIONS = {
    "input": "The old version accepts {this}, and the new one rejects it",
    "output": "The new version may send {this}, and the old one rejects it",
    None: "{this} worked with the old version, and fails with the new one",
}


class WitnessText(NamedTuple):
    caption: str
    text: str
    language: Literal["json", "http"]


@dataclass(frozen=True)
class FindingGroup:
    """Holds findings that say the same about one or more subjects."""

    findings: Sequence[FindingEntry]

    @cached_property
    def example(self) -> FindingEntry:
        """The finding with the shortest witness speaks for the group."""
        witnessed = [finding for finding in self.findings if finding.get("witness")]
        if not witnessed:
            return self.findings[0]
        return min(witnessed, key=lambda finding: len(compact_json(finding["witness"])))

    @property
    def subjects(self) -> list[str]:
        labels = dict.fromkeys(map(label_of, self.findings))
        return [label for label in labels if label]

    def members(self, *, with_ids: bool) -> list[str]:
        if with_ids:
            return [f"{label_of(finding)} (id {finding['id']})" for finding in self.findings]
        return self.subjects

    @property
    def affects(self) -> list[str]:
        return sorted({name for finding in self.findings for name in finding.get("affects", ())})

    @property
    def spot(self) -> str:
        return spot_of(self.example)

    @property
    def where(self) -> str:
        subjects = self.subjects
        if len(subjects) > 1:
            return join_words(plural(len(subjects), "subject"), self.spot)
        return join_words(*subjects, self.spot)

    def witness_text(self, width: int | None = None) -> WitnessText | None:
        """Show the witness. If it is wider than `width`, show the part that the finding is in."""
        witness = self.example.get("witness")
        if not witness:
            return None
        if "http" in witness:
            return self._show_message(witness["http"], width)
        caption = self._caption("this")
        if width is None:
            return WitnessText(caption, compact_json(witness["value"]), "json")
        part, path = _zoom_in(witness["value"], self.example, width)
        if path:
            caption = f"{caption}, at {to_pointer(path)}"
        return WitnessText(caption, clip(compact_json(part), width), "json")

    def _show_message(self, message: str, width: int | None) -> WitnessText:
        if message.startswith("HTTP/"):
            caption = self._caption("this response")
        else:
            caption = self._caption("this request")
        lines = message.replace("\r\n", "\n").rstrip().split("\n")
        if width is not None:
            lines = [clip(line, width) for line in lines]
        return WitnessText(caption, "\n".join(lines), "http")

    def _caption(self, this: str) -> str:
        caption = _WITNESS_CAPTIONS[self.example["direction"]].format(this=this)
        caption = caption[0].upper() + caption[1:]
        if len(self.subjects) > 1:
            return f"{caption} ({self.example['subject']})"
        return caption

    @property
    def calls(self) -> str:
        return describe_calls(self.findings)

    @property
    def acknowledgement(self) -> str:
        """A sentence says why these findings were let through. It is empty if they were not."""
        finding = self.example
        if "reason" in finding:
            return f"Reason: {finding['reason']}"
        acknowledged = finding.get("acknowledged")
        if not acknowledged:
            return ""
        if acknowledged["by"] == "accepted":
            return f"Accepted: {acknowledged['reason']}"
        return f"Acknowledged by the version: {acknowledged['reason']}"


def group_findings(findings: Iterable[FindingEntry]) -> list[FindingGroup]:
    """Group equal findings: those on whole subjects first, then on inputs, then on outputs.

    Within each of these, the most widely shared come first.
    """
    groups: dict[str, list[FindingEntry]] = defaultdict(list)
    for finding in findings:
        shared = [finding.get(key) for key in _SHARED_KEYS]
        groups[repr(shared)].append(finding)
    ordered = sorted(groups.values(), key=lambda group: (group[0]["direction"] or "", -len(group)))
    return [FindingGroup(group) for group in ordered]


def spot_of(finding: FindingEntry) -> str:
    """Name the value and the place in it, as in `input /token` or `200 application/json /id`."""
    value = finding.get("part") or finding["direction"]
    return join_words(value, finding["location"])


def source_of(entry: Mapping[str, object]) -> str:
    """Give the file and line of an entry, as far as they are known."""
    return ":".join(str(entry[key]) for key in ("file", "line") if entry.get(key))


def describe_calls(findings: Iterable[FindingEntry]) -> str:
    """Say how many recorded calls the findings hit. Without a recording, say nothing."""
    counted = [finding for finding in findings if "calls" in finding]
    if not counted:
        return ""
    hitting = [finding for finding in counted if finding["calls"]]
    if not hitting:
        return "Hits no recorded call"
    worst = max(hitting, key=lambda finding: finding["calls"])
    amount = plural(worst["calls"], "recorded call")
    if len(hitting) > 1:
        # One call may hit several findings, so their counts cannot be added up.
        amount = f"at least {amount}"
    source = source_of(worst.get("call", {}))
    if source:
        return f"Hits {amount}, such as {source}"
    return f"Hits {amount}"


def _zoom_in(value: JsonValue, finding: FindingEntry, width: int) -> tuple[JsonValue, list[str]]:
    """Descend towards the finding's location until the part fits. Return it with its path."""
    steps = from_pointer(finding["location"])
    if "property" in finding["rule"]:
        # That a property is there, or is not, shows only in its object.
        steps = steps[:-1]
    path: list[str] = []
    for step in steps:
        if len(compact_json(value)) <= width:
            break
        members = _members_at(value, step)
        if len(members) != 1:
            break
        [(key, member)] = members.items()
        if not isinstance(member, dict | list):
            break
        path.append(key)
        value = member
    return value, path


def _members_at(value: JsonValue, step: str) -> dict[str, JsonValue]:
    """Find the members of an object or array that one step of a location may mean."""
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, dict):
        return {}
    return {key: member for key, member in value.items() if step in ("*", key)}
