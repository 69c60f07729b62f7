"""What the walk finds: edits, and edges to the pairs of children."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stipula.compare.report import Verdict
from stipula.compare.walk.branches import SchemaPath, Subschema
from stipula.compare.walk.pairs import SchemaPair, Versions
from stipula.compare.wording import Step
from stipula.documents.pointers import Json
from stipula.schema.logic.terms import Op, Term
from stipula.stack import cached_property

Sentence = Callable[[str], str]
"""Given the name of the path in the value."""


class EditOutcome(NamedTuple):
    """What an edit means, if some value satisfies `goal`."""

    rule: str
    verdict: Verdict
    sentence: Sentence
    goal: Term
    needs_witness: bool = False
    within_variant: Term | None = None
    """`goal`, if the union had no other variants."""


class EditLocation(NamedTuple):
    """Where an edit is written."""

    identity: tuple[SchemaPath, SchemaPath]
    path: SchemaPath
    """In the new version, or the nearest to it."""
    owner: str | None
    """The definition that holds it in both versions."""


def locate(
    holders: Sequence[SchemaPath | None],
    around: Sequence[Sequence[Subschema]],
    fallbacks: Sequence[SchemaPath],
) -> EditLocation:
    """Each has the old, then the new. What only one version holds is given a place in the other."""
    before, after = (
        own or (other if other and any(p.path[0] == other[0] for p in parts) else fallback)
        for own, other, parts, fallback in zip(
            holders, holders[::-1], around, fallbacks, strict=True
        )
    )
    return EditLocation((before, after), after, after[0] if before[0] == after[0] else None)


class Tag(NamedTuple):
    """How one branch of a union is told from the others: `kind`, `"manual"`."""

    name: str
    values: Sequence[Json]
    is_settled: bool
    """Its values are spread over several branches, and were compared in pairing those."""


@dataclass(slots=True, eq=False)
class Edit:
    aspect: str
    location: EditLocation
    constraints: Sequence[Term | Json]
    outcomes: Sequence[EditOutcome]
    """The first that applies counts."""
    steps: tuple[Step, ...] = ()
    tag: Tag | None = None

    @property
    def key(self) -> Hashable:
        return (self.aspect, self.steps, self.location.identity)


@dataclass(eq=False)
class ChildEdge:
    """The step from a pair to that of one of its properties or items."""

    step: Step
    position: str | int | Term
    """Where a witness holds the child: a name, an index, or any name that meets a term."""
    versions: Versions
    """As written. Several may lead to one `child`."""
    child: SchemaPair
    sent: Term
    rejected: Term
    owner: str | None
    tag: Tag | None
    is_in_variant: bool
    explained: tuple[str, ...] = ()
    """The aspects of the child that an edit of the parent accounts for."""

    @cached_property
    def may_declare_more(self) -> bool:
        """Whether other branches here may declare more names than the child knows of."""
        return any(part.op is Op.MAY for part in self.sent.conjuncts())

    def embed(self, goal: Term) -> Term:
        """Turns a goal for the child into one for the sender's value that holds it."""
        terms = self.child.terms
        if isinstance(self.position, Term):
            held = terms.negate(terms.each(self.position, terms.negate(goal)))
        else:
            held = terms.having(self.position, goal)
        return terms.all([self.sent, held])
