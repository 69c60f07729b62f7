"""Findings, arranged for readers: once however many subjects share them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from stipula.documents.pointers import from_pointer, to_pointer
from stipula.render.wording import clip, compact_json, plural
from stipula.stack import cached_property

FindingJson = Mapping[str, Any]

_SHARED_KEYS = ("contract", "rule", "verdict", "direction", "part", "location", "message")
_WITNESS_CAPTIONS = {
    "input": "The old version accepts this{}, and the new one rejects it",
    "output": "The new version may send this{}, and the old one rejects it",
    None: "This{} worked with the old version, and fails with the new one",
}


class WitnessText(NamedTuple):
    caption: str
    text: str
    language: Literal["json", "http"]


@dataclass(frozen=True)
class FindingGroup:
    """Findings that say the same about one or more subjects."""

    findings: Sequence[FindingJson]

    @cached_property
    def example(self) -> FindingJson:
        """The finding whose witness is the shortest."""
        witnessed = [finding for finding in self.findings if finding.get("witness")]
        if not witnessed:
            return self.findings[0]
        return min(witnessed, key=lambda finding: len(compact_json(finding["witness"])))

    @property
    def subjects(self) -> list[str]:
        return [label for label in map(label_of, self.findings) if label]

    def members(self, *, with_ids: bool) -> list[str]:
        return [f"{label_of(f)} (id {f['id']})" if with_ids else label_of(f) for f in self.findings]

    @property
    def affects(self) -> list[str]:
        return sorted({name for finding in self.findings for name in finding.get("affects", ())})

    @property
    def spot(self) -> str:
        return spot_of(self.example)

    @property
    def where(self) -> str:
        subjects = self.subjects
        who = plural(len(subjects), "subject") if len(subjects) > 1 else "".join(subjects)
        return f"{who} {self.spot}".strip()

    @property
    def witness_caption(self) -> str:
        http = self.example["witness"].get("http")
        noun = "" if http is None else " response" if http.startswith("HTTP/") else " request"
        caption = _WITNESS_CAPTIONS[self.example["direction"]].format(noun)
        return f"{caption} ({self.example['subject']})" if len(self.findings) > 1 else caption

    def witness_text(self, width: int | None = None) -> WitnessText | None:
        """Where it is wider than `width`, just the part around the finding's location."""
        if not (witness := self.example.get("witness")):
            return None
        caption, value = self.witness_caption, witness["value"]
        if "http" in witness:
            text = witness["http"].replace("\r\n", "\n").rstrip()
            lines = (clip(line, width or len(line)) for line in text.split("\n"))
            return WitnessText(caption, "\n".join(lines), "http")
        path: list[str] = []
        steps = from_pointer(self.example["location"]) if width else ()
        # That a property is there, or is not, shows only in its object.
        for step in steps[:-1] if "property" in self.example["rule"] else steps:
            if len(compact_json(value)) <= (width or 0) or (key := _key(value, step)) is None:
                break
            value = value[key]
            path.append(str(key))
        text = compact_json(value)
        caption = f"{caption}, at {to_pointer(path)}" if path else caption
        return WitnessText(caption, clip(text, width or len(text)), "json")

    @property
    def calls(self) -> str:
        return describe_calls(self.findings)

    @property
    def acknowledgement(self) -> str:
        acknowledged = self.example.get("acknowledged")
        if not acknowledged:
            return ""
        how = "Accepted" if acknowledged["by"] == "accepted" else "Acknowledged by the version"
        return f"{how}: {acknowledged['reason']}"


def group_findings(findings: Iterable[FindingJson]) -> list[FindingGroup]:
    """Whole subjects first, then input, then output; and in each the most widely shared."""
    groups: dict[str, list[FindingJson]] = defaultdict(list)
    for finding in findings:
        groups[repr([finding.get(key) for key in (*_SHARED_KEYS, "acknowledged")])].append(finding)
    ordered = sorted(groups.values(), key=lambda group: (group[0]["direction"] or "", -len(group)))
    return list(map(FindingGroup, ordered))


def label_of(entry: Mapping[str, Any]) -> str:
    """The subject of a finding, change or problem, after its contract if it names one."""
    return "/".join(entry[key] for key in ("contract", "subject") if entry.get(key))


def spot_of(finding: FindingJson) -> str:
    """Which value, and the place in it: `input /plan_token`, or `200 application/json /id`."""
    return " ".join(
        filter(None, (finding.get("part") or finding["direction"], finding["location"]))
    )


def source_of(entry: Mapping[str, Any]) -> str:
    """The file and line of a finding or problem, as far as they are known."""
    return ":".join(str(entry[key]) for key in ("file", "line") if entry.get(key))


def describe_calls(findings: Iterable[FindingJson]) -> str:
    """How many recorded calls they hit, where there was a recording. One call may hit several."""
    counted = [finding for finding in findings if "calls" in finding]
    if not counted:
        return ""
    worst = max(counted, key=lambda finding: finding["calls"])
    if not worst["calls"]:
        return "Hits no recorded call"
    bound = "at least " if sum(bool(finding["calls"]) for finding in counted) > 1 else ""
    source = source_of(worst.get("call", {}))
    return f"Hits {bound}{plural(worst['calls'], 'recorded call')}" + (
        source and f", such as {source}"
    )


def _key(value: Any, step: str) -> str | int | None:
    """That of the object or array which a step of a location leads to."""
    keys = (
        list(value)
        if isinstance(value, dict)
        else range(len(value))
        if isinstance(value, list)
        else ()
    )
    found = [key for key in keys if step in ("*", str(key))]
    return found[0] if len(found) == 1 and isinstance(value[found[0]], dict | list) else None
