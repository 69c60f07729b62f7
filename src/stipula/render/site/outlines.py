"""Decides which fields a page shows in place, so that recursive and huge schemas stay bounded."""

from collections import deque
from dataclasses import dataclass, field

from stipula.render.site.fields import NO_FIELDS, Fields, Shape

# Fields that are written inline are always shown. These bound those behind references.
_MOST_REFERRED_FIELDS = 150
_DEEPEST_REFERENCE = 12


@dataclass(eq=False, slots=True)
class Branch:
    """The fields that are shown below one value."""

    shape: Shape
    parent: "Branch | None" = None
    depth: int = 0
    is_referred: bool = False
    """Whether a reference was followed on the way to these fields."""
    fields: Fields = NO_FIELDS
    branches: dict[int, "Branch"] = field(default_factory=dict)
    """The branch of each field that has fields of its own, by its index."""
    repeats: bool = False
    """Whether it would show the same fields as a branch around it."""
    left_out: dict[str, Shape] = field(default_factory=dict)
    """The definitions for whose fields there was no room."""

    def is_within(self, fields: Fields) -> bool:
        ancestor = self.parent
        while ancestor:
            if ancestor.fields is fields:
                return True
            ancestor = ancestor.parent
        return False


class Outline:
    """Unfolds the references of a shape, the nearest first, until it has enough fields."""

    def __init__(self, shape: Shape) -> None:
        self.root = Branch(shape)
        self.size = 0
        self.left_out: dict[str, Shape] = {}
        self._referred_size = 0
        self._pending = deque([self.root])
        while self._pending:
            self._unfold(self._pending.popleft())

    def _unfold(self, branch: Branch) -> None:
        self._choose_fields(branch)
        self.size += len(branch.fields)
        if branch.is_referred:
            self._referred_size += len(branch.fields)
        for index, shape in branch.fields.nested.items():
            inner = Branch(shape, branch, branch.depth + 1, branch.is_referred)
            branch.branches[index] = inner
            self._pending.append(inner)

    def _choose_fields(self, branch: Branch) -> None:
        shape = branch.shape
        branch.fields = shape.inline_fields
        if shape.fields is shape.inline_fields:
            return
        has_room = self._referred_size < _MOST_REFERRED_FIELDS and branch.depth < _DEEPEST_REFERENCE
        if branch.is_within(shape.fields):
            branch.repeats = True
        elif has_room or branch is self.root:
            branch.fields = shape.fields
            # The root's own fields leave all the room to those below them.
            branch.is_referred = branch is not self.root
        else:
            branch.left_out = shape.definitions
            self.left_out |= shape.definitions
