"""An old branch and the new one that stands for it, and the means to describe their edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stipula.compare import wording
from stipula.compare.walk.branches import (
    SchemaPath,
    SchemasAtPath,
    Subschema,
    UnionBranch,
    are_alike,
)
from stipula.compare.walk.edits import (
    ChildEdge,
    Edit,
    EditLocation,
    EditOutcome,
    Sentence,
    Tag,
    locate,
)
from stipula.compare.walk.pairs import SchemaPair, Versions
from stipula.contract.model import Direction
from stipula.schema.logic.compiler import Compiler
from stipula.schema.logic.kinds import EVERY_KIND, OBJECT
from stipula.schema.logic.terms import Term, Terms
from stipula.stack import cached_property

T = TypeVar("T")

_BREAKING_RULES = {
    "type": ("input-type-narrowed", "output-type-widened"),
    "enum": ("input-enum-narrowed", "output-enum-widened"),
    "bound": ("input-bound-tightened", "output-bound-loosened"),
    "pattern": ("input-pattern-narrowed", "output-pattern-widened"),
    "format": ("input-format-narrowed", "output-format-widened"),
    "variant": ("input-variant-removed", "output-variant-added"),
    "overlap": ("variants-overlap", "variants-overlap"),
    "extras": ("input-extras-forbidden", "output-extras-allowed"),
    "required": ("required-property-added", "required-property-removed"),
    "constraint": ("input-constraint-narrowed", "output-constraint-widened"),
}


@dataclass(eq=False)
class BranchPair:
    """One branch of each version of a `SchemaPair`. A schema without a union is its only branch."""

    pair: SchemaPair
    old: UnionBranch
    new: UnionBranch
    kinds: int
    scope: Term
    """The values for which the two stand for each other."""
    tag: Tag | None = None
    rivals: tuple[UnionBranch, ...] = ()
    """Other new branches that may have taken over a part of the old one."""
    handled: frozenset[Subschema] = frozenset()
    """Parts whose conditions an outer pair has dealt with."""
    is_whole: bool = False
    is_variant: bool = False
    """Whether they are, in OpenAPI, one of several sorts of object that no tag tells apart."""

    @classmethod
    def of_whole(cls, pair: SchemaPair) -> "BranchPair":
        return cls(pair, pair.old.base, pair.new.base, EVERY_KIND, pair.terms.true, is_whole=True)

    @property
    def compiler(self) -> Compiler:
        return self.pair.table.compiler

    @property
    def terms(self) -> Terms:
        return self.pair.terms

    @property
    def direction(self) -> Direction:
        return self.pair.table.direction

    def flow(self, old: T, new: T) -> tuple[T, T]:
        """The sender's, then the receiver's."""
        return (old, new) if self.direction == "input" else (new, old)

    @cached_property
    def sent(self) -> Term:
        sender = self.flow(self.old, self.new)[0]
        return self.terms.all([sender.term, self.terms.kind(self.kinds), self.scope])

    @cached_property
    def rejected(self) -> Term:
        return self.terms.negate(self.pair.receiver.term)

    def rule(self, family: str) -> str:
        return self.flow(*_BREAKING_RULES[family])[0]

    def breaks(self, rule: str, sentence: Sentence, accepted: Term) -> EditOutcome:
        """The sender may send what fails `accepted`, a constraint of the receiver."""
        goal = self.terms.all([self.sent, self.terms.negate(accepted), self.rejected])
        alone = None
        if self.is_variant:
            terms, (sender, receiver) = self.terms, self.flow(self.old, self.new)
            refused = [terms.negate(accepted), terms.negate(receiver.own_term)]
            alone = terms.all([sender.marked_term, terms.kind(OBJECT), self.scope, *refused])
        return EditOutcome(rule, "breaking", sentence, goal, True, alone)

    def compatible_outcome(self, sentence: Sentence, sent: Term) -> EditOutcome:
        """The receiver accepts what fails `sent`, a constraint of the sender."""
        terms, receiver = self.terms, self.flow(self.old, self.new)[1]
        unsent = [terms.negate(sent), terms.negate(self.pair.sender.term)]
        goal = terms.all([receiver.term.unmarked, terms.kind(self.kinds), self.scope, *unsent])
        return EditOutcome(wording.SAFE_RULE[self.direction], "compatible", sentence, goal)

    def constraint_edit(
        self, family: str, aspect: str, location: EditLocation, old: Term, new: Term, fact: Sentence
    ) -> Edit:
        """`fact` is a sentence without its full stop."""
        sent, accepted = self.flow(old, new)
        consequence = wording.CONSEQUENCE[self.direction]
        breaks = self.breaks(self.rule(family), lambda name: fact(name) + consequence, accepted)
        outcomes = [breaks, self.compatible_outcome(lambda name: f"{fact(name)}.", sent)]
        return Edit(aspect, location, (old, new), outcomes, tag=self.tag)

    def location(self, old: SchemaPath | None, new: SchemaPath | None) -> EditLocation:
        branches, versions = (self.old, self.new), (self.pair.old, self.pair.new)
        around = [one.parts for one in (versions if self.is_whole else branches)]
        return locate((old, new), around, list(map(_main_path, branches, versions)))

    def keyword_location(
        self, old: Sequence[Subschema], new: Sequence[Subschema], keywords: Sequence[str]
    ) -> EditLocation:
        """The first of `keywords`, in each version, that says what the other version does not."""
        said = [
            {
                repr(self.compiler.keywords(part.node).get(key, part.node[key])): (part, key)
                for part in reversed(parts)
                for key in keywords
                if key in part.node
            }
            for parts in (old, new)
        ]
        paths = [
            next((path_of(*at) for fact, at in reversed(own.items()) if fact not in other), None)
            for own, other in (said, said[::-1])
        ]
        return self.location(*paths)

    def versions(self, roots: Callable[[UnionBranch], list[Subschema]]) -> Versions:
        schemas = self.pair.table.flattener.at_path
        old = schemas(roots(self.old), _main_path(self.old, self.pair.old))
        return old, schemas(roots(self.new), _main_path(self.new, self.pair.new))

    def edge(
        self,
        step: wording.Step,
        versions: Versions,
        position: str | int | Term,
        explained: tuple[str, ...] = (),
    ) -> Iterator[ChildEdge]:
        old, new = versions
        if are_alike(old.roots, new.roots):
            return
        owners = {part.path[0] for part in (*old.roots, *new.roots)}
        owner = self.schemas_location(versions).owner if len(owners) == 1 else None
        child = self.pair.table.pair(old, new)
        yield ChildEdge(
            step,
            position,
            versions,
            child,
            self.sent,
            self.rejected,
            owner,
            self.tag,
            self.is_variant,
            explained,
        )

    def schemas_location(self, versions: Versions) -> EditLocation:
        return self.location(*(one.path if one.roots else None for one in versions))


def path_of(part: Subschema, keyword: str) -> SchemaPath:
    return part.path[0], (*part.path[1], keyword)


def _main_path(branch: UnionBranch, schemas: SchemasAtPath) -> SchemaPath:
    described = branch.having("properties") or branch.having("type", "enum", "const")
    return described[0].path if described else schemas.path
