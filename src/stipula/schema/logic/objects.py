"""Finds an object."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stipula.documents.json_types import JsonObject
from stipula.schema.logic import open_objects
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import STRING
from stipula.schema.logic.search import Search
from stipula.schema.logic.terms import Hint, Op, Term
from stipula.stack import stack_safe

_Members = dict[str, Term]
"""The names chosen so far, each with all that its value must satisfy."""


class _MemberRule(NamedTuple):
    """A term for the names of some members, and one for their values."""

    names: Term
    value: Term


def undeclared_name_constraint(search: Search, branch: Branch, value: JsonObject) -> Term | None:
    """Find a name of `value` that only a possible subschema declares, and say what follows.

    Either the name must go, or that subschema must apply.
    """
    subschemas = search.possible_subschemas(branch)
    if not subschemas:
        return None
    declarations = [atom.data for atom in branch.true_atoms(Op.DECLARES)]
    if not open_objects.is_open(declarations):
        return None
    for name in value:
        if any(declaration.covers(name) for declaration in declarations):
            continue
        declaring = [subschema for subschema in subschemas if subschema.covers(name)]
        if not any(subschema.is_mention for subschema in declaring):
            options = [subschema.term for subschema in declaring if not branch.has(subschema.term)]
            return search.terms.any([search.terms.absent(name), *options])
    return None


class ObjectSearch:
    """Builds a small object that satisfies the atoms of a branch.

    It starts from the required names, finds a name for each member that must exist under some
    name or other, and then adds more until the object is large enough.
    """

    def __init__(self, search: Search, branch: Branch) -> None:
        self._search = search
        self._terms = search.terms
        self._sizes = branch.lengths()
        self._required: dict[str, None] = {}
        self._terms_by_name: dict[str, list[Term]] = defaultdict(list)
        # Every member whose name meets such a rule has a value that meets it.
        self._rules: list[_MemberRule] = []
        # For each of these, some member has such a name and such a value.
        self._wanted: list[_MemberRule] = []
        self._declarations: list[open_objects.Declaration] = []
        self._note_atoms(branch.atoms)
        self._apply_policy(search.possible_subschemas(branch))

    def find(self) -> Found | None:
        members = {}
        for name in self._required:
            members[name] = self._term_for(name)
            if not self._search.find(members[name]):
                return None
        return self._place_wanted(members, 0)

    def _note_atoms(self, atoms: list[Term]) -> None:
        for atom in atoms:
            op = atom.op
            if op is Op.PROPERTY:
                self._terms_by_name[atom.data].append(atom.parts[0])
            elif op is Op.REQUIRED:
                self._required[atom.data] = None
            elif op is Op.EACH:
                self._rules.append(_MemberRule(*atom.parts))
            elif op is Op.DECLARES:
                self._declarations.append(atom.data)
            elif op is Op.NOT:
                self._note_false_atom(atom.parts[0])

    def _note_false_atom(self, atom: Term) -> None:
        if atom.op is Op.PROPERTY:  # the member must be there, and be wrong
            self._required[atom.data] = None
            self._terms_by_name[atom.data].append(self._terms.negate(atom.parts[0]))
        elif atom.op is Op.REQUIRED:
            self._terms_by_name[atom.data].append(self._terms.false)
        elif atom.op is Op.EACH:
            names, value = atom.parts
            self._wanted.append(_MemberRule(names, self._terms.negate(value)))

    def _apply_policy(self, subschemas: list[open_objects.PossibleSubschema]) -> None:
        """Limit an open object to the names that anything which might apply declares."""
        terms = self._terms
        declarations = list(self._declarations)
        for subschema in subschemas:
            declarations += subschema.declarations
            # What it says about a member might apply to that member, in turn.
            for holder in subschema.holders:
                mark = open_objects.mark_possible(terms, holder.parts[-1], subschema.is_mention)
                if holder.op is Op.PROPERTY:
                    self._terms_by_name[holder.data].append(mark)
                elif holder.op is Op.EACH:
                    self._rules.append(_MemberRule(holder.parts[0], mark))
        if not open_objects.is_open(self._declarations) or any(one.is_map for one in declarations):
            return
        names: list[str] = []
        patterns: list[str] = []
        for declaration in declarations:
            names += declaration.names
            patterns += declaration.patterns
        undeclared = terms.negate(terms.names(names, patterns))
        self._rules.append(_MemberRule(undeclared, terms.false))

    def _term_for(self, name: str) -> Term:
        """Join all that the value under `name` must satisfy."""
        ruled = [rule.value for rule in self._rules if self._search.holds(rule.names, name)]
        named = self._terms_by_name.get(name, ())
        if len(named) == 1 and not ruled:
            return named[0]
        return self._terms.all([*named, *ruled])

    @stack_safe
    def _place_wanted(self, members: _Members, index: int) -> Found | None:
        """Find a name, old or new, for each wanted member from `index` on."""
        self._search.budget.spend(1 + len(members) // 4)
        if not self._sizes or len(members) >= self._sizes.stop:
            return None
        if index == len(self._wanted):
            return self._fill(members)
        wanted = self._wanted[index]
        for name in self._candidate_names(wanted.names, members):
            term = self._terms.all([members.get(name) or self._term_for(name), wanted.value])
            if not self._search.find(term):
                continue
            found = self._place_wanted(members | {name: term}, index + 1)
            if found:
                return found
        return None

    def _candidate_names(self, names: Term, members: _Members) -> Iterator[str]:
        """Yield the names that meet `names`: those in use, a fresh one of each sort, the listed."""
        for name in members:
            if self._search.holds(names, name):
                yield name
        for region in self._regions(names):
            fresh = (name for name in self._search.distinct(region) if name not in members)
            yield from islice(fresh, 1)
        for name in self._terms_by_name:
            if name not in members and self._search.holds(names, name):
                yield name

    def _fill(self, members: _Members) -> Found | None:
        """Add members until there are enough, and give each its value."""
        missing = max(self._sizes.start - len(members), 0)
        added = dict(islice(self._spare_members(members), min(missing, sys.maxsize)))
        if len(added) < missing:
            return None
        members = members | added
        # Readers expect the members in the order of the schema.
        listed = [name for name in self._terms_by_name if name in members]
        value = {}
        for name in dict.fromkeys([*listed, *members]):
            found = self._search.find(members[name])
            if found:
                value[name] = found.value
        return Found(value)

    def _spare_members(self, members: _Members) -> Iterator[tuple[str, Term]]:
        """Yield the unused names that can have a value, each with its term."""
        for name in self._terms_by_name:
            if name not in members:
                term = self._term_for(name)
                if self._search.find(term):
                    yield name, term
        for region in self._regions(self._terms.true):
            for name in self._search.distinct(region):
                term = self._term_for(name)
                if not self._search.find(term):
                    break  # all the names of a region have the same term
                if name not in members:
                    yield name, term

    def _regions(self, within: Term) -> Iterator[Term]:
        """Split the unlisted names into sets, such that no rule tells those of one set apart."""
        terms = self._terms
        banned = [rule.names for rule in self._rules if rule.value is terms.false]
        listed = terms.enum([*self._terms_by_name, *self._required])
        free = terms.negate(terms.any([listed, *banned]))
        plain_name = terms.mark(Op.HINT, Hint(STRING, "key"))
        start = terms.all([terms.kind(STRING), within, free, plain_name])
        tests = [rule.names for rule in (*self._rules, *self._wanted) if rule.names not in banned]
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
