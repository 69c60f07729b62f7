"""A finding as the effect of an edit: what was done, and to which object."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from stipula.compare.report import WORST_FIRST, Finding, Verdict
from stipula.documents.pointers import from_pointer

_Key = TypeVar("_Key", bound=Hashable)

Action = Literal["added", "removed", "required", "optional", "variant", "value", "other"]
"""What an edit did.

A property came, went, or changed in whether it is required; a union gained or lost a variant; a
keyword of a value changed; or something outside the schemas did.
"""

_PARAMETER = re.compile(r"(?P<side>(?:\S+ )?(?P<location>query|header|cookie)) (?P<name>.+)")
_RULES_OF_PRESENCE = (
    "required-part-added",
    "required-part-removed",
    "optional-part-added",
    "optional-part-removed",
    "parameter-removed",
    "parameter-retired",
)
_NOW_REQUIRED = ("required-property-added", "output-narrowed")
# Two equal edits of these sorts are one decision, whatever their properties are called.
_TELLING_WORDS = ("enum", "pattern", "variant")


class Holder(NamedTuple):
    """A place in the values of one side. All variants of a union share theirs."""

    subject: str
    side: str
    path: tuple[str, ...]


class PropertyEdit(NamedTuple):
    action: Action
    name: str


@dataclass(slots=True, eq=False)
class Effect:
    """One finding, with the facts by which it is grouped with others."""

    finding: Finding
    action: Action
    holder: Holder
    """The object that has the property, or else the value whose schema was edited."""
    name: str
    """The name of the nearest property."""
    signature: Hashable
    """It is equal for the same edit in another subject."""

    @property
    def is_of_property(self) -> bool:
        return self.action in ("added", "removed", "required", "optional")

    @property
    def property_edit(self) -> PropertyEdit:
        return PropertyEdit(self.action, self.name)

    @property
    def path(self) -> tuple[str, ...]:
        if self.is_of_property:
            return (*self.holder.path, self.name)
        return self.holder.path

    @property
    def aspect(self) -> str:
        """What was edited in a schema, such as `type`. It is empty for any other edit."""
        return _aspect_of(self.finding)


Group = list[Effect]


def group_by(effects: Iterable[Effect], key: Callable[[Effect], _Key]) -> dict[_Key, Group]:
    groups: dict[_Key, Group] = defaultdict(list)
    for effect in effects:
        groups[key(effect)].append(effect)
    return groups


def verdict_of(group: Group) -> Verdict:
    return min({effect.finding.verdict for effect in group}, key=WORST_FIRST.index)


def effect_of(finding: Finding) -> Effect:
    """Restate a finding as an action on its holder, with a signature that like edits share."""
    path = from_pointer(finding.location)
    flow: str = finding.direction or ""
    if finding.subject_kind == "definition":
        flow = "value"
    holder = Holder(finding.subject, finding.part or flow, path)

    parameter = _PARAMETER.fullmatch(finding.part)
    if parameter and finding.rule in _RULES_OF_PRESENCE:
        # A parameter that came or went is taken as a property of its location, such as `query`.
        action = _action_on_parameter(finding)
        name = parameter["name"]
        holder = holder._replace(side=parameter["side"])
        return Effect(finding, action, holder, name, (parameter["location"], action, name))

    action = _action_of(finding)
    name = next((step for step in reversed(path) if step != "*"), finding.part)
    signature: Hashable
    if action == "other":
        # A media type that goes, goes from bodies and responses alike.
        part = finding.part
        if finding.rule.startswith("media-type"):
            part = ""
        signature = (finding.rule, part, path, repr(finding.facts.constraints))
    elif action == "variant" or (action == "value" and _is_telling(finding)):
        signature = (flow, _aspect_of(finding), "", finding.facts.digests)
    elif action == "value":
        signature = (flow, _aspect_of(finding), name, finding.facts.digests)
    else:
        name = path[-1]
        holder = holder._replace(path=path[:-1])
        signature = (flow, action, name)
    return Effect(finding, action, holder, name, signature)


def _aspect_of(finding: Finding) -> str:
    if finding.facts.edit is None:
        return ""
    return finding.facts.edit.aspect


def _is_telling(finding: Finding) -> bool:
    return any(word in finding.rule for word in _TELLING_WORDS)


def _action_on_parameter(finding: Finding) -> Action:
    was_required, is_required = finding.facts.listed
    if was_required is None:
        return "added"
    if is_required is None:
        return "removed"
    if is_required:
        return "required"
    return "optional"


def _action_of(finding: Finding) -> Action:
    aspect = _aspect_of(finding)
    rule = finding.rule
    if not aspect:
        return "other"
    if aspect == "variant":
        return "variant"
    if aspect == "property" and rule.endswith("property-added"):
        return "added"
    if aspect == "property" and rule.endswith(("property-removed", "property-retired")):
        return "removed"
    if aspect == "required" and rule in _NOW_REQUIRED:
        return "required"
    if aspect == "required" and rule != "undecided":
        return "optional"
    return "value"
