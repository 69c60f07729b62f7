"""Findings, arranged for readers: once however many subjects share them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stipula.documents.stack import cached_property
from stipula.render.wording import compact_json

FindingJson = Mapping[str, Any]

_SHARED_KEYS = ("contract", "rule", "verdict", "direction", "location", "message", "acknowledged")
_WITNESS_CAPTIONS = {
    "input": "The old version accepts this, and the new one rejects it",
    "output": "The new version may send this, and the old one rejects it",
}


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
    def witness_caption(self) -> str:
        caption = _WITNESS_CAPTIONS.get(self.example["direction"], "Witness")
        return f"{caption} ({self.example['subject']})" if len(self.findings) > 1 else caption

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
        groups[repr([finding.get(key) for key in _SHARED_KEYS])].append(finding)
    ordered = sorted(groups.values(), key=lambda group: (group[0]["direction"] or "", -len(group)))
    return list(map(FindingGroup, ordered))


def label_of(entry: Mapping[str, Any]) -> str:
    """The subject of a finding, change or problem, after its contract if it names one."""
    return "/".join(entry[key] for key in ("contract", "subject") if entry.get(key))


def spot_of(finding: FindingJson) -> str:
    """The direction and the place in the value: `input /plan_token`."""
    return " ".join(part for part in (finding["direction"], finding["location"]) if part)


def source_of(entry: Mapping[str, Any]) -> str:
    """The file and line of a finding or problem, as far as they are known."""
    return ":".join(str(entry[key]) for key in ("file", "line") if entry.get(key))
