"""Finds an object."""

from collections import defaultdict
from collections.abc import Iterator

from stipula.documents.pointers import Json
from stipula.schema.logic import open_objects
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import STRING
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Op, Term
from stipula.stack import stack_safe

_Members = dict[str, Term]
"""The names chosen so far, each with all that its value must satisfy."""


def undeclared_name_constraint(
    search: Search, branch: Branch, value: dict[str, Json]
) -> Term | None:
    """A name that only a possible subschema declares must go, unless that subschema applies."""
    if not (subschemas := search.possible_subschemas(branch)):
        return None
    declarations = [atom.data for atom in branch.true(Op.DECLARES)]
    if not open_objects.is_open(declarations):
        return None
    for name in value:
        if any(declaration.covers(name) for declaration in declarations):
            continue
        willing = [one for one in subschemas if any(d.covers(name) for d in one.declarations)]
        if not any(one.is_mention for one in willing):
            options = [one.term for one in willing if not branch.has(one.term)]
            return search.terms.any([search.terms.absent(name), *options])
    return None


class ObjectSearch:
    def __init__(self, search: Search, branch: Branch) -> None:
        self._search, self._terms = search, search.terms
        self._sizes = branch.lengths()
        self._required: dict[str, None] = {}
        self._named: dict[str, list[Term]] = defaultdict(list)
        self._rules: list[tuple[Term, Term]] = []
        """Every name that meets the first has a value that meets the second."""
        self._wanted: list[tuple[Term, Term]] = []
        """Some name does."""
        self._declarations: list[open_objects.Declaration] = []
        self._note(branch.atoms)
        self._apply_policy(search.possible_subschemas(branch))

    def find(self) -> Found:
        members = {}
        for name in self._required:
            members[name] = self._term_for(name)
            if not self._search.find(members[name]):
                return None
        return self._place(members, 0)

    def _note(self, atoms: list[Term]) -> None:
        for atom in atoms:
            op = atom.op
            if op is Op.PROPERTY:
                self._named[atom.data].append(atom.parts[0])
            elif op is Op.REQUIRED:
                self._required[atom.data] = None
            elif op is Op.EACH:
                self._rules.append((atom.parts[0], atom.parts[1]))
            elif op is Op.DECLARES:
                self._declarations.append(atom.data)
            elif op is Op.NOT:
                self._note_denial(atom.parts[0])

    def _note_denial(self, atom: Term) -> None:
        if atom.op is Op.PROPERTY:
            self._required[atom.data] = None
            self._named[atom.data].append(self._terms.negate(atom.parts[0]))
        elif atom.op is Op.REQUIRED:
            self._named[atom.data].append(self._terms.false)
        elif atom.op is Op.EACH:
            self._wanted.append((atom.parts[0], self._terms.negate(atom.parts[1])))

    def _apply_policy(self, subschemas: list[open_objects.PossibleSubschema]) -> None:
        terms = self._terms
        for subschema in subschemas:
            for holder in subschema.holders:
                mark = open_objects.mark_possible(terms, holder.parts[-1], subschema.is_mention)
                if holder.op is Op.PROPERTY:
                    self._named[holder.data].append(mark)
                elif holder.op is Op.EACH:
                    self._rules.append((holder.parts[0], mark))
        possible = [
            *self._declarations,
            *(d for one in subschemas for d in one.declarations),
        ]
        if open_objects.is_open(self._declarations) and not any(one.is_map for one in possible):
            names = [name for one in possible for name in one.names]
            patterns = [pattern for one in possible for pattern in one.patterns]
            declared = terms.names(names, patterns)
            self._rules.append((terms.negate(declared), terms.false))

    def _term_for(self, name: str) -> Term:
        holds = self._search.holds
        ruled = [value for names, value in self._rules if holds(names, name)]
        named = self._named.get(name, ())
        return named[0] if len(named) == 1 and not ruled else self._terms.all([*named, *ruled])

    @stack_safe
    def _place(self, members: _Members, index: int) -> Found:
        """Find a name, old or new, for each wanted property from `index` on."""
        self._search.budget.spend(1 + len(members) // 4)
        if not self._sizes or len(members) >= self._sizes.stop:
            return None
        if index == len(self._wanted):
            return self._fill(members)
        names, value = self._wanted[index]
        for name in self._names_within(names, members):
            term = self._terms.all([members.get(name) or self._term_for(name), value])
            if self._search.find(term) and (
                found := self._place(members | {name: term}, index + 1)
            ):
                return found
        return None

    def _names_within(self, names: Term, members: _Members) -> Iterator[str]:
        holds = self._search.holds
        yield from (name for name in members if holds(names, name))
        for region in self._regions(names):
            fresh = (name for name in self._search.distinct(region) if name not in members)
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
        values = {name: self._search.find(members[name]) for name in order}
        return ({name: found[0] for name, found in values.items() if found},)

    def _spare(self, members: _Members) -> Iterator[tuple[str, Term]]:
        for name in self._named:
            if name not in members and self._search.find(term := self._term_for(name)):
                yield name, term
        for region in self._regions(self._terms.true):
            for name in self._search.distinct(region):
                if not self._search.find(term := self._term_for(name)):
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
        self._search.budget.spend()
        if not self._search.find(region):
            return
        if not tests:
            yield region
            return
        for side in (tests[0], self._terms.negate(tests[0])):
            yield from self._split(self._terms.all([region, side]), tests[1:])
