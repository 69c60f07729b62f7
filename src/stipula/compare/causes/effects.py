"""A finding as the effect of an edit: what was done, and to which object."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stipula.compare.report import Finding
from stipula.documents.pointers import from_pointer

Action = Literal["added", "removed", "required", "optional", "variant", "value", "other"]
"""A property came, went or changed in whether it is required; a union gained or lost a branch; a
keyword changed; or something outside the schemas did."""

MUST_BE_SENT = ("required-property-added", "required-part-added")
_PARAMETER = re.compile(r"((?:\S+ )?(?:query|header|cookie)) (.+)")
_OF_PARAMETERS = (
    *("required-part-added", "required-part-removed", "optional-part-added"),
    *("optional-part-removed", "parameter-removed"),
)
_NOW_REQUIRED = ("required-property-added", "output-narrowed")
# Two of these that are equal are one, whatever the properties that have them are called.
_TELLING_RULES = ("enum", "pattern", "variant")


class Holder(NamedTuple):
    """A place in the values of one side. All variants of a union share theirs."""

    subject: str
    side: str
    path: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Effect:
    finding: Finding
    action: Action
    holder: Holder
    """The object that has the property, or else the value whose schema was edited."""
    name: str
    """That of the nearest property."""
    signature: Hashable
    """Equal for the same edit in another subject."""

    @property
    def is_of_property(self) -> bool:
        return self.action in ("added", "removed", "required", "optional")

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.holder.path, self.name) if self.is_of_property else self.holder.path


def effect_of(finding: Finding) -> Effect:
    path, action = from_pointer(finding.location), _action(finding)
    is_either_way = finding.subject_kind == "definition"
    flow = "value" if is_either_way else finding.direction or ""
    holder = Holder(finding.subject, finding.part or flow, path)
    name = next((step for step in reversed(path) if step != "*"), finding.part)
    constraints = finding.facts.constraints
    signature: Hashable
    if parameter := _parameter(finding):
        action, holder, name = parameter[0], holder._replace(side=parameter[1]), parameter[2]
        signature = (holder.side.split()[-1], action, name)
    elif action == "other":
        # A media type that goes, goes from bodies and responses alike.
        part = "" if finding.rule.startswith("media-type") else finding.part
        signature = (finding.rule, part, path, repr(constraints))
    elif action in ("variant", "value"):
        is_telling = action == "variant" or any(word in finding.rule for word in _TELLING_RULES)
        # The first constraint names the variant that holds the edit.
        signature = (flow, aspect_of(finding), "" if is_telling else name, *constraints[1:])
    else:
        holder, name = holder._replace(path=path[:-1]), path[-1]
        signature = (flow, action, name)
    return Effect(finding, action, holder, name, signature)


def aspect_of(finding: Finding) -> str:
    """What was edited in a schema, such as `type` or `maximum length`. Empty for anything else."""
    edit = finding.facts.edit
    return str(edit[0]) if isinstance(edit, tuple) else ""


def _parameter(finding: Finding) -> tuple[Action, str, str] | None:
    """One that came or went is taken as a property of its location, such as `query`."""
    found = _PARAMETER.fullmatch(finding.part)
    if not found or finding.rule not in _OF_PARAMETERS:
        return None
    was_required, is_required = finding.facts.constraints
    if was_required is None or is_required is None:
        return "added" if was_required is None else "removed", found[1], found[2]
    return "required" if is_required else "optional", found[1], found[2]


def _action(finding: Finding) -> Action:
    aspect, rule = aspect_of(finding), finding.rule
    if not aspect:
        return "other"
    if aspect == "property" and rule.endswith("property-added"):
        return "added"
    if aspect == "property" and rule.endswith("property-removed") and finding.location:
        return "removed"
    if aspect == "required" and rule != "undecided":
        return "required" if rule in _NOW_REQUIRED else "optional"
    return "variant" if aspect == "variant" else "value"
