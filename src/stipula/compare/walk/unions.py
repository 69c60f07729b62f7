"""Matches the branches of two unions, and finds the edits in those that have no partner."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from stipula.compare import wording
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import UnionBranch
from stipula.compare.walk.edits import Edit, EditLocation, EditOutcome, Tag
from stipula.compare.walk.objects import knows, property_of
from stipula.compare.walk.pairing import discriminator, name_of, pair_branches, tags_of
from stipula.schema.logic.kinds import NAMES, OBJECT, each_kind
from stipula.schema.logic.terms import Op, Term, Values

_Branches = tuple[UnionBranch, ...]


def pair_up(whole: BranchPair, kinds: int) -> tuple[list[Edit], list[BranchPair]]:
    """Kind by kind, so that a list of types and an `anyOf` of them come to the same."""
    groups: dict[tuple[_Branches, ...], int] = defaultdict(int)
    versions = (whole.pair.old.branches, whole.pair.new.branches)
    for kind in each_kind(kinds):
        groups[tuple(tuple(b for b in some if b.term.kinds & kind) for some in versions)] |= kind
    edits, matches = list[Edit](), list[BranchPair]()
    for (old, new), shared in groups.items():
        union = _Union(replace(whole, kinds=shared), old, new)
        edits += union.edits()
        matches += union.matches()
    return edits, matches


class _Union:
    def __init__(self, whole: BranchPair, old: _Branches, new: _Branches) -> None:
        self._whole, self._terms = whole, whole.terms
        self._old, self._new = old, new
        is_choice = len(old) + len(new) > 2 and whole.kinds & OBJECT
        self._tag = discriminator(old, new) if is_choice else None
        self._may_overlap = bool(is_choice) and self._tag is None and whole.pair.table.is_http
        self._pairs = pair_branches(old, new, self._tag)
        self._partners: dict[UnionBranch, list[UnionBranch]] = defaultdict(list)
        for before, after in self._pairs:
            self._partners[before].append(after)
            self._partners[after].append(before)

    def matches(self) -> Iterator[BranchPair]:
        single = [branch for branch in self._new if not self._partners[branch]]
        for old, new in self._pairs:
            shared = {k: one for k, one in self._labels(old).items() if k in self._labels(new)}
            is_split = self._is_split(old, new)
            rivals = [*self._partners[old], *(s for s in single if not self._are_apart(old, s))]
            yield replace(
                self._whole,
                old=old,
                new=new,
                scope=self._labelled(shared) if is_split else self._terms.true,
                tag=Tag(self._tag, list(shared.values()), is_split)
                if self._tag is not None and shared
                else None,
                rivals=tuple(rivals),
                is_variant=self._may_overlap and bool(old.properties or new.properties),
                is_whole=False,
            )

    def edits(self) -> Iterator[Edit]:
        whole, terms = self._whole, self._terms
        sent, accepted = map(self._leftovers, whole.flow(self._old, self._new))
        for branch, term in sent.items():
            yield from self._loss(branch, term)
        if self._may_overlap:
            yield from self._replacements()
        if accepted:
            gained = wording.about(wording.GAINED[whole.direction], self._described(list(accepted)))
            unsent = terms.negate(terms.any(accepted.values()))
            outcome = whole.compatible_outcome(gained, unsent)
            location = self._location(next(iter(accepted)))
            yield Edit("variant", location, [terms.any(s.own_term for s in accepted)], [outcome])

    def _replacements(self) -> Iterator[Edit]:
        """A variant gave way to another schema. Had it only been renamed, it would be gone."""
        whole, names = self._whole, set(map(name_of, self._new))
        for old, new in self._pairs:
            before, after = name_of(old), name_of(new)
            if before not in names and all(
                name in whole.pair.table.components for name in (before, after)
            ):
                said = wording.about("{} has the variant {}.", f"{after} in place of {before}")
                outcome = EditOutcome("variant-changed", "review", said, self._terms.true)
                yield Edit("replacement", self._location(new), [before, after], [outcome])

    def _loss(self, branch: UnionBranch, term: Term) -> Iterator[Edit]:
        whole, words = self._whole, self._described([branch])
        others = whole.flow(self._old, self._new)[1]
        # No branch may accept the value. That two do, or that a sibling keyword does not, is
        # another edit's doing.
        outcome = whole.breaks(
            whole.rule("variant"),
            wording.about(wording.LOST[whole.direction], words),
            self._terms.any([other.own_term for other in others]),
        )
        alone = branch.own_term if self._may_overlap and name_of(branch) else None
        goal = self._terms.all([term, outcome.goal])
        outcomes = [outcome._replace(goal=goal, within_variant=alone)]
        if whole.direction == "input" and whole.kinds & OBJECT:
            outcomes += self._silent_loss(branch)
        yield Edit("variant", self._location(branch), [branch.own_term], outcomes)

    def _silent_loss(self, branch: UnionBranch) -> Iterator[EditOutcome]:
        """Another branch may accept a removed one's values without knowing their properties."""
        others = [other for other in self._new if not self._are_apart(branch, other)]
        lost = [name for name in branch.properties if not any(knows(o, name) for o in others)]
        if lost and others:
            match = replace(self._whole, old=branch, new=others[0], is_whole=False)
            outcome = property_of(match, lost[0]).removal().outcomes[-1]
            said = f"lost the variant that declared {wording.listed(lost, 'and')}."
            ignored = "Calls that use it still validate, but those may have no effect."
            yield outcome._replace(
                sentence=lambda name: f"{wording.opening(name)} {said} {ignored}"
            )

    def _leftovers(self, branches: _Branches) -> dict[UnionBranch, Term]:
        """The branches without a partner, or the part of a split one that none stands for."""
        found = {}
        for branch in branches:
            partners = self._partners[branch]
            is_split = any(self._is_split(branch, partner) for partner in partners)
            if not partners or (is_split and self._own_labels(branch)):
                covered = self._terms.any([self._labelled(self._labels(one)) for one in partners])
                found[branch] = self._terms.all([branch.term, self._terms.negate(covered)])
        return found

    def _is_split(self, one: UnionBranch, other: UnionBranch) -> bool:
        return len(self._partners[one]) + len(self._partners[other]) > 2

    def _labels(self, branch: UnionBranch) -> Values:
        return {} if self._tag is None else tags_of(branch).get(self._tag, {})

    def _own_labels(self, branch: UnionBranch) -> Values:
        taken = {key for partner in self._partners[branch] for key in self._labels(partner)}
        return {key: label for key, label in self._labels(branch).items() if key not in taken}

    def _labelled(self, labels: Values) -> Term:
        return self._terms.atom(Op.PROPERTY, OBJECT, self._tag, self._terms.enum(labels.values()))

    def _are_apart(self, one: UnionBranch, other: UnionBranch) -> bool:
        labels = self._labels(one), self._labels(other)
        return all(labels) and labels[0].keys().isdisjoint(labels[1])

    def _location(self, branch: UnionBranch) -> EditLocation:
        path = branch.choices[-1].path if branch.choices else None
        return self._whole.location(*((path, None) if branch in self._old else (None, path)))

    def _described(self, branches: list[UnionBranch]) -> str:
        if all(map(self._own_labels, branches)):
            labels = {k: one for branch in branches for k, one in self._own_labels(branch).items()}
            return f"an object whose {self._tag} is {_words(labels)}"
        return wording.listed(dict.fromkeys(map(self._sketch, branches)))

    def _sketch(self, branch: UnionBranch) -> str:
        if name := name_of(branch):
            return f"the variant {name}"
        if values := self._whole.compiler.summaries.of(branch.term).values:
            return _words(values)
        if self._whole.kinds & OBJECT and (names := branch.required or branch.properties):
            return f"an object with {wording.listed(names, 'and')}"
        if branch.choices:
            return f"the variant {wording.shown(self._unpooled(branch))}"
        return "some " + wording.listed(f"{NAMES[kind]}s" for kind in each_kind(self._whole.kinds))

    def _unpooled(self, branch: UnionBranch) -> object:
        """The simple keywords of its last branch."""
        node = branch.choices[-1].node
        said = self._whole.compiler.keywords(node) if isinstance(node, dict) else ()
        simple = (key for key in said if key in node and key != "$ref")
        return {key: "…" if isinstance(node[key], dict | list) else node[key] for key in simple}


def _words(values: Values) -> str:
    return wording.any_of(values.values())
