"""Groups a contract's subjects for the sidebar and the front page: by tag, or else by kind."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stipula.contract.kinds import DEFINITION, SubjectKind
from stipula.render.introduction import Written
from stipula.render.site.slugs import slug_of
from stipula.render.site.subjects import SubjectView

_FEW_OPERATIONS = 150


@dataclass(frozen=True)
class Group:
    title: str
    anchor: str
    subjects: Sequence[SubjectView]
    tag: Written
    """What the document says about the tag, if this group is one."""
    starts_folded: bool
    """All do so in a large contract with tags, and definitions do beside other subjects."""


def group_subjects(views: Sequence[SubjectView], tags: Sequence[Written]) -> list[Group]:
    """Tags come in the document's order. An operation stands under each of its tags."""
    described = {tag.text("name"): tag for tag in tags}
    by_tag: dict[str, list[SubjectView]] = {name: [] for name in described}
    by_kind: dict[SubjectKind, list[SubjectView]] = defaultdict(list)
    for view in views:
        for name in view.tags:
            by_tag.setdefault(name, []).append(view)
        if not view.tags:
            by_kind[view.subject.kind].append(view)

    is_large = sum(map(len, by_tag.values())) > _FEW_OPERATIONS
    groups = []
    for name, members in by_tag.items():
        tag = described.get(name, Written(None))
        title = tag.text("x-displayName") or tag.text("summary") or name
        if members:
            groups.append(Group(title, anchor_of_tag(name), members, tag, is_large))
    for kind in sorted(by_kind, key=lambda kind: kind is DEFINITION):
        members = sorted(by_kind[kind], key=lambda view: view.sort_key)
        is_secondary = bool(groups) and (kind is DEFINITION or is_large)
        title = f"{kind.noun.capitalize()}s"
        groups.append(Group(title, kind.name, members, Written(None), is_secondary))
    return groups


def anchor_of_tag(name: str) -> str:
    return f"tag-{slug_of(name)}"
