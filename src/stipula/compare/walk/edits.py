"""What the walk finds: edits, and links to the pairs of children."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from stipula.compare.report import Verdict
from stipula.compare.walk.shapes import Part, Slot, Spot
from stipula.compare.wording import Step
from stipula.documents.pointers import Json
from stipula.schema.logic.terms import Op, Term

if TYPE_CHECKING:
    from stipula.compare.walk.walker import Pair

Sentence = Callable[[str], str]
"""Given the name of the spot in the value."""


class Outcome(NamedTuple):
    """What an edit means, if some value satisfies `goal`."""

    rule: str
    verdict: Verdict
    sentence: Sentence
    goal: Term
    needs_witness: bool = False


class Site(NamedTuple):
    """Where an edit is written."""

    identity: Hashable
    spot: Spot
    """In the new version, or the nearest to it."""
    owner: str | None
    """The definition that holds it in both versions."""


class Side(NamedTuple):
    """One version's part in an edit."""

    holder: Spot | None
    around: Sequence[Part]
    fallback: Spot


def site_of(old: Side, new: Side) -> Site:
    before, after = old.holder or _counterpart(new, old), new.holder or _counterpart(old, new)
    return Site((before, after), after, after[0] if before[0] == after[0] else None)


def _counterpart(holding: Side, lacking: Side) -> Spot:
    """Where a constraint that only one version has would stand in the other."""
    if holding.holder and any(part.spot[0] == holding.holder[0] for part in lacking.around):
        return holding.holder
    return lacking.fallback


class Tag(NamedTuple):
    """How one branch of a union is told from the others: `kind`, `"manual"`."""

    name: str
    values: Sequence[Json]
    is_settled: bool
    """Its values are spread over several branches, and were compared in pairing those."""


@dataclass(slots=True, eq=False)
class Edit:
    aspect: str
    site: Site
    constraints: Sequence[Term | Json]
    outcomes: Sequence[Outcome]
    """The first that applies counts."""
    steps: tuple[Step, ...] = ()
    tag: Tag | None = None

    @property
    def key(self) -> Hashable:
        return (self.aspect, self.steps, self.site.identity)


@dataclass(eq=False)
class Link:
    step: Step
    position: str | int | Term
    """Where a witness holds the child: a name, an index, or any name that meets a term."""
    slots: tuple[Slot, Slot]
    """As written. Several may lead to one `child`."""
    child: "Pair"
    sent: Term
    rejected: Term
    owner: str | None
    tag: Tag | None
    explained: tuple[str, ...] = ()
    """The aspects of the child that an edit of the parent accounts for."""

    @cached_property
    def has_companions(self) -> bool:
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
