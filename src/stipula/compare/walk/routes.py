"""One way from the root of a value to an edit, and the goals for values that take it."""

from collections.abc import Sequence
from typing import NamedTuple

from stipula.compare.walk.edits import ChildEdge, Edit
from stipula.compare.wording import Step
from stipula.documents.json_types import JsonValue
from stipula.schema.logic.terms import Term


class Variant(NamedTuple):
    """One tagged branch of a union: the steps to its tag, and the tag's values there."""

    steps: Sequence[Step]
    values: Sequence[JsonValue]


class Route(NamedTuple):
    """One way from the root of a value to an edit."""

    edges: tuple[ChildEdge, ...]
    edit: Edit

    @property
    def steps(self) -> list[Step]:
        """The steps to the value that the edit concerns."""
        return [*(edge.step for edge in self.edges), *self.edit.steps]

    @property
    def may_declare_more(self) -> bool:
        return any(edge.may_declare_more for edge in self.edges)

    @property
    def is_shadowed(self) -> bool:
        return self.edit.is_shadowed or any(edge.is_shadowed for edge in self.edges)

    def reach(self, goal: Term) -> Term:
        """Make a goal for a whole value of the sender, with `goal` true at the route's end."""
        for edge in reversed(self.edges):
            goal = edge.embed(goal)
        return goal

    def reach_rejected(self, goal: Term) -> Term:
        """Do as `reach` does, where no other branch of the receiver on the way takes the value."""
        for edge in reversed(self.edges):
            goal = edge.child.terms.all([edge.embed(goal), edge.rejected])
        return goal

    def reach_by_path(self, goal: Term) -> Term:
        """Make a goal for any value that has the route's steps and tags, valid or not."""
        for edge in reversed(self.edges):
            terms = edge.child.terms
            goal = edge.hold(goal)
            if edge.tag and edge.tag.name != edge.step:
                tagged = terms.having(edge.tag.name, terms.enum(edge.tag.values))
                goal = terms.all([goal, tagged])
        return goal

    def find_variant(self) -> Variant | None:
        """Return the innermost tagged branch on the way."""
        tags = [*(edge.tag for edge in self.edges), self.edit.tag]
        for depth in reversed(range(len(tags))):
            tag = tags[depth]
            if tag:
                return Variant([*self.steps[:depth], tag.name], tag.values)
        return None
