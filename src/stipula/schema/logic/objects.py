"""Finds an object."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from stipula.documents.pointers import Json
from stipula.schema.logic import senders
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import STRING
from stipula.schema.logic.limits import lengths_of
from stipula.schema.logic.terms import Op, Term

if TYPE_CHECKING:
    from stipula.schema.logic.solver import Solver

_Members = dict[str, Term]
"""The names chosen so far, each with all that its value must satisfy."""


def find(solver: "Solver", branch: Branch) -> Found:
    return _Objects(solver, branch).find()


def excuse_for_names(solver: "Solver", branch: Branch, value: dict[str, Json]) -> Term | None:
    """For a name that only a companion declares: either that applies, or the name must go."""
    declarations = [atom.data for atom in branch.atoms if atom.op is Op.DECLARES]
    companions = solver.companions(branch)
    if not companions or not senders.is_open(declarations):
        return None
    for name in value:
        if any(declaration.covers(name) for declaration in declarations):
            continue
        willing = [one for one in companions if any(d.covers(name) for d in one.declarations)]
        if not any(one.is_mention for one in willing):
            options = [one.term for one in willing if not branch.has(one.term)]
            return solver.terms.any([solver.terms.absent(name), *options])
    return None


class _Objects:
    def __init__(self, solver: "Solver", branch: Branch) -> None:
        self._solver, self._terms = solver, solver.terms
        self._sizes = lengths_of(branch)
        self._required: dict[str, None] = {}
        self._named: dict[str, list[Term]] = defaultdict(list)
        self._rules: list[tuple[Term, Term]] = []
        """Every name that meets the first has a value that meets the second."""
        self._wanted: list[tuple[Term, Term]] = []
        """Some name does."""
        self._declarations: list[senders.Declaration] = []
        for atom in branch.atoms:
            self._note(atom)
        self._apply_policy(solver.companions(branch))

    def find(self) -> Found:
        members = {}
        for name in self._required:
            members[name] = self._term_for(name)
            if not self._solver.find(members[name]):
                return None
        return self._place(members, 0)

    def _note(self, atom: Term) -> None:
        if atom.op is Op.PROPERTY:
            self._named[atom.data].append(atom.parts[0])
        elif atom.op is Op.REQUIRED:
            self._required[atom.data] = None
        elif atom.op is Op.EACH:
            self._rules.append((atom.parts[0], atom.parts[1]))
        elif atom.op is Op.DECLARES:
            self._declarations.append(atom.data)
        elif atom.op is Op.NOT:
            self._note_denial(atom.parts[0])

    def _note_denial(self, atom: Term) -> None:
        if atom.op is Op.PROPERTY:
            self._required[atom.data] = None
            self._named[atom.data].append(self._terms.negate(atom.parts[0]))
        elif atom.op is Op.REQUIRED:
            self._named[atom.data].append(self._terms.false)
        elif atom.op is Op.EACH:
            self._wanted.append((atom.parts[0], self._terms.negate(atom.parts[1])))

    def _apply_policy(self, companions: list[senders.Companion]) -> None:
        terms = self._terms
        for companion in companions:
            for holder in companion.holders:
                mark = senders.may(terms, holder.parts[-1], companion.is_mention)
                if holder.op is Op.PROPERTY:
                    self._named[holder.data].append(mark)
                elif holder.op is Op.EACH:
                    self._rules.append((holder.parts[0], mark))
        possible = [*self._declarations, *(d for one in companions for d in one.declarations)]
        if senders.is_open(self._declarations) and not any(one.is_map for one in possible):
            names = [name for one in possible for name in one.names]
            patterns = [pattern for one in possible for pattern in one.patterns]
            declared = self._solver.compiler.names(names, patterns)
            self._rules.append((terms.negate(declared), terms.false))

    def _term_for(self, name: str) -> Term:
        holds = self._solver.holds
        ruled = [value for names, value in self._rules if holds(names, name)]
        named = self._named.get(name, ())
        return named[0] if len(named) == 1 and not ruled else self._terms.all([*named, *ruled])

    def _place(self, members: _Members, index: int) -> Found:
        """Find a name, old or new, for each wanted property from `index` on."""
        self._solver.budget.spend(1 + len(members) // 4)
        if not self._sizes or len(members) >= self._sizes.stop:
            return None
        if index == len(self._wanted):
            return self._fill(members)
        names, value = self._wanted[index]
        for name in self._names_within(names, members):
            term = self._terms.all([members.get(name) or self._term_for(name), value])
            if self._solver.find(term) and (
                found := self._place(members | {name: term}, index + 1)
            ):
                return found
        return None

    def _names_within(self, names: Term, members: _Members) -> Iterator[str]:
        holds = self._solver.holds
        yield from (name for name in members if holds(names, name))
        for region in self._regions(names):
            fresh = (name for name in self._solver.distinct(region) if name not in members)
            if (name := next(fresh, None)) is not None:
                yield name
        yield from (name for name in self._named if name not in members and holds(names, name))

    def _fill(self, members: _Members) -> Found:
        missing = self._sizes.start - len(members)
        spare = self._spare(members)
        added = dict(entry for _, entry in zip(range(missing), spare, strict=False))
        if len(added) < missing:
            return None
        members = members | added
        order = dict.fromkeys([*(name for name in self._named if name in members), *members])
        values = {name: self._solver.find(members[name]) for name in order}
        return ({name: found[0] for name, found in values.items() if found},)

    def _spare(self, members: _Members) -> Iterator[tuple[str, Term]]:
        for name in self._named:
            if name not in members and self._solver.find(term := self._term_for(name)):
                yield name, term
        for region in self._regions(self._terms.true):
            for name in self._solver.distinct(region):
                if not self._solver.find(term := self._term_for(name)):
                    break
                if name not in members:
                    yield name, term

    def _regions(self, within: Term) -> Iterator[Term]:
        """Sets of unlisted names, such that no rule tells the names of one set apart."""
        terms = self._terms
        banned = [names for names, value in self._rules if value is terms.false]
        listed = terms.enum([*self._named, *self._required])
        free = terms.negate(terms.any([listed, *banned]))
        start = terms.all([terms.kind(STRING), within, free, terms.mark(Op.HINT, (STRING, "key"))])
        tests = [names for names, _ in (*self._rules, *self._wanted) if names not in banned]
        return self._split(start, list(dict.fromkeys(tests)))

    def _split(self, region: Term, tests: list[Term]) -> Iterator[Term]:
        self._solver.budget.spend()
        if not self._solver.find(region):
            return
        if not tests:
            yield region
            return
        for side in (tests[0], self._terms.negate(tests[0])):
            yield from self._split(self._terms.all([region, side]), tests[1:])
