"""Matches the branches of two unions, and finds the edits in those that have no partner."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.places import EditLocation
from stipula.compare.walk.branch_pairs import VARIANT, BranchPair
from stipula.compare.walk.branches import SchemasAtPath, UnionBranch
from stipula.compare.walk.edits import Edit, EditOutcome, Tag
from stipula.compare.walk.objects import knows_name, property_of
from stipula.compare.walk.pairing import find_tag, labels_of, name_of, pair_branches
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.logic.kinds import NAMES, OBJECT, each_kind
from stipula.schema.logic.terms import Op, Term, Values

_Branches = tuple[UnionBranch, ...]


class UnionDifferences(NamedTuple):
    edits: list[Edit]
    matches: list[BranchPair]
    """The branches that stand for each other. They are walked in turn."""


def compare_unions(whole: BranchPair, kinds: int) -> UnionDifferences:
    """Pair branches kind by kind, so that a list of types and an `anyOf` of them are the same."""
    kinds_by_branches: dict[tuple[_Branches, _Branches], int] = defaultdict(int)
    for kind in each_kind(kinds):
        old = _branches_of_kind(whole.pair.old, kind)
        new = _branches_of_kind(whole.pair.new, kind)
        kinds_by_branches[old, new] |= kind
    found = UnionDifferences([], [])
    for (old, new), shared_kinds in kinds_by_branches.items():
        union = _Union(replace(whole, kinds=shared_kinds), old, new)
        found.edits.extend(union.find_edits())
        found.matches.extend(union.find_matches())
    return found


def _branches_of_kind(schemas: SchemasAtPath, kind: int) -> _Branches:
    return tuple(branch for branch in schemas.branches if branch.term.kinds & kind)


class _Union:
    """The old and the new branches for some kinds of value."""

    def __init__(self, whole: BranchPair, old: _Branches, new: _Branches) -> None:
        self._whole = whole
        self._terms = whole.terms
        self._old = old
        self._new = new
        self._tag: str | None = None
        self._may_mask = False
        """Whether an edit to one variant counts even if another variant hides it."""
        if len(old) + len(new) > 2 and whole.kinds & OBJECT:
            self._tag = find_tag(old, new)
            self._may_mask = self._tag is None and whole.settings.judges_masked_variants
        self._pairs = pair_branches(old, new, self._tag)
        self._partners: dict[UnionBranch, list[UnionBranch]] = defaultdict(list)
        for pair in self._pairs:
            self._partners[pair.old].append(pair.new)
            self._partners[pair.new].append(pair.old)
        self._newcomers = [branch for branch in new if not self._partners[branch]]

    def find_matches(self) -> Iterator[BranchPair]:
        for old, new in self._pairs:
            new_labels = self._labels(new)
            shared = {key: one for key, one in self._labels(old).items() if key in new_labels}
            is_split = self._is_split(old, new)
            scope = self._terms.true
            if is_split:
                scope = self._labelled(shared)
            tag = None
            if self._tag is not None and shared:
                tag = Tag(self._tag, list(shared.values()), is_split)
            heirs = [branch for branch in self._newcomers if not self._are_apart(old, branch)]
            yield BranchPair(
                self._whole.pair,
                old,
                new,
                self._whole.kinds,
                scope,
                tag,
                rivals=(*self._partners[old], *heirs),
                is_variant=self._may_mask and bool(old.properties or new.properties),
            )

    def find_edits(self) -> Iterator[Edit]:
        whole = self._whole
        sent = self._find_leftovers(whole.choose_sender(self._old, self._new))
        accepted = self._find_leftovers(whole.choose_receiver(self._old, self._new))
        for branch, term in sent.items():
            yield self._unaccepted_variant_edit(branch, term)
        if self._may_mask:
            yield from self._replacement_edits()
        if accepted:
            yield self._unsent_variants_edit(accepted)

    def _unaccepted_variant_edit(self, branch: UnionBranch, term: Term) -> Edit:
        """Make the edit for a branch of the sender that the receiver has no partner for."""
        whole = self._whole
        sentence = wording.fill(wording.LOST[whole.direction], self._describe([branch]))
        # No branch may accept the value. That two do, or that a sibling keyword does not, is
        # another edit's doing.
        others = whole.choose_receiver(self._old, self._new)
        accepted = self._terms.any([other.own_term for other in others])
        outcome = whole.breaking_outcome(whole.choose_rule(VARIANT), sentence, accepted)
        within_variant = None
        if self._may_mask and name_of(branch):
            within_variant = branch.own_term
        goal = self._terms.all([term, outcome.goal])
        outcomes = [outcome._replace(goal=goal, goal_within_variant=within_variant)]
        if whole.direction == "input":
            outcomes += self._if_properties_are_lost(branch, self._new)
        return Edit("variant", self._locate(branch), [branch.own_term], outcomes)

    def _unsent_variants_edit(self, leftovers: dict[UnionBranch, Term]) -> Edit:
        """Make the edit for the branches of the receiver that the sender has no partner for."""
        whole = self._whole
        terms = self._terms
        branches = list(leftovers)
        outcomes: list[EditOutcome] = []
        if whole.direction == "output" and self._newcomers and not whole.settings.is_strict:
            # A result that is no longer sent harms nobody, unless another has taken its place.
            for branch in branches:
                outcomes += self._if_properties_are_lost(branch, tuple(self._newcomers))
        sentence = wording.fill(wording.GAINED[whole.direction], self._describe(branches))
        promised = terms.negate(terms.any(leftovers.values()))
        outcomes.append(whole.compatible_outcome(sentence, promised))
        constraints = [terms.any(branch.own_term for branch in branches)]
        return Edit("variant", self._locate(branches[0]), constraints, outcomes)

    def _replacement_edits(self) -> Iterator[Edit]:
        """Find the variants that gave way to another named schema. A renamed one would be gone."""
        new_names = {name_of(branch) for branch in self._new}
        kept = self._whole.settings.kept_definitions
        for old, new in self._pairs:
            before = name_of(old)
            after = name_of(new)
            if before not in new_names and before in kept and after in kept:
                sentence = wording.fill("{} has the variant {}.", f"{after} in place of {before}")
                outcome = EditOutcome("variant-changed", "review", sentence, self._terms.true)
                yield Edit("replacement", self._locate(new), [before, after], [outcome])

    def _if_properties_are_lost(
        self, removed: UnionBranch, successors: _Branches
    ) -> Iterator[EditOutcome]:
        """Yield the outcome in which a variant's properties go, although validators see no harm."""
        if not self._whole.kinds & OBJECT:
            return
        heirs = [branch for branch in successors if not self._are_apart(removed, branch)]
        survivors = [branch for branch in self._new if not self._are_apart(removed, branch)]
        lost = []
        for name, declaration in removed.properties.items():
            is_known = any(knows_name(branch, name) for branch in survivors)
            if not is_known and declaration.node is not False:
                lost.append(name)
        if not (lost and heirs):
            return
        match = replace(self._whole, old=removed, new=heirs[0], is_whole=False)
        outcome = property_of(match, lost[0]).removal_outcomes()[-1]
        words = f"lost the variant that declared {wording.join_words(lost, 'and')}."
        if match.direction == "input":
            words += " Calls that use it still validate, but those may have no effect."
        else:
            # Only a successor that old clients take for a valid result hides the loss.
            goal = self._terms.all([outcome.goal, removed.term.unmarked])
            outcome = outcome._replace(goal=goal)
        yield outcome._replace(sentence=wording.fill("{} {}", words))

    def _find_leftovers(self, branches: _Branches) -> dict[UnionBranch, Term]:
        """Return the branches without a partner, and the unclaimed parts of split ones."""
        terms = self._terms
        leftovers = {}
        for branch in branches:
            partners = self._partners[branch]
            is_split = any(self._is_split(branch, partner) for partner in partners)
            if not partners or (is_split and self._unclaimed_labels(branch)):
                claimed = terms.any([self._labelled(self._labels(one)) for one in partners])
                leftovers[branch] = terms.all([branch.term, terms.negate(claimed)])
        return leftovers

    def _is_split(self, one: UnionBranch, other: UnionBranch) -> bool:
        """Tell whether either of two partners has another partner too."""
        return len(self._partners[one]) + len(self._partners[other]) > 2

    def _labels(self, branch: UnionBranch) -> Values:
        return labels_of(branch, self._tag)

    def _unclaimed_labels(self, branch: UnionBranch) -> Values:
        labels = dict(self._labels(branch))
        for partner in self._partners[branch]:
            for key in self._labels(partner):
                labels.pop(key, None)
        return labels

    def _labelled(self, labels: Values) -> Term:
        return self._terms.atom(Op.PROPERTY, OBJECT, self._tag, self._terms.enum(labels.values()))

    def _are_apart(self, one: UnionBranch, other: UnionBranch) -> bool:
        own = self._labels(one)
        theirs = self._labels(other)
        return bool(own and theirs) and own.keys().isdisjoint(theirs)

    def _locate(self, branch: UnionBranch) -> EditLocation:
        path = None
        if branch.choices:
            path = branch.choices[-1].path
        if branch in self._old:
            return self._whole.locate(path, None)
        return self._whole.locate(None, path)

    def _describe(self, branches: list[UnionBranch]) -> str:
        tables = [self._unclaimed_labels(branch) for branch in branches]
        if not all(tables):
            return wording.join_words(dict.fromkeys(map(self._sketch, branches)))
        labels: dict[Hashable, JsonValue] = {}
        for table in tables:
            labels.update(table)
        return f"an object whose {self._tag} is {wording.join_values(labels.values())}"

    def _sketch(self, branch: UnionBranch) -> str:
        """Describe a branch that has no tag by the most telling thing that it has."""
        name = name_of(branch)
        if name:
            return f"the variant {name}"
        values = self._whole.compiler.summaries.of(branch.term).values
        if values:
            return wording.join_values(values.values())
        names = branch.required or branch.properties
        if names and self._whole.kinds & OBJECT:
            return f"an object with {wording.join_words(names, 'and')}"
        if branch.choices:
            return f"the variant {wording.quote(self._outline(branch.choices[-1].keywords))}"
        plurals = [f"{NAMES[kind]}s" for kind in each_kind(self._whole.kinds)]
        return f"some {wording.join_words(plurals)}"

    def _outline(self, keywords: JsonObject) -> JsonObject:
        """Return the constraints of a schema, with an ellipsis for each that is not a scalar."""
        outline: JsonObject = {}
        if not keywords:
            return outline
        for name in self._whole.compiler.keywords(keywords):
            if name not in keywords or name == "$ref":
                continue
            outline[name] = keywords[name]
            if isinstance(keywords[name], dict | list):
                outline[name] = "…"
        return outline
