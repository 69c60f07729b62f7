"""Picks the member of a union that a value becomes, where no tag decides it."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from ...schema.explaining.summaries import find_meant, find_telling_tags
from .annotations import Members, is_array, make_schema
from .declarations import Declarations
from .tolerance import drop_novelties, find_tolerantly
from .values import copy_as_json


class _Distance(NamedTuple):
    """How far a value is from fitting a member. The earlier fields weigh more."""

    misfits: int
    violations: int
    undeclared_keys: int


class MemberChooser:
    """Chooses among members that are all arrays, or all objects.

    A choice is the index of a member. It is None if the value is of another kind than they are.
    """

    def __init__(self, declarations: Declarations, members: Members) -> None:
        self._compiled = declarations.compiled
        self._members = members
        self._schemas = [make_schema(member, declarations.get_schema) for member in members]
        self._summaries = [self._compiled.summaries.of(schema) for schema in self._schemas]
        tags = declarations.document["tags"]
        self._tags = [tags.get(member.__name__, {}) for member in members]
        self._kind: type = dict
        if is_array(members[0]):
            self._kind = list

    def choose_fitting(self, value: Any) -> int | None:
        """Choose the member that accepts a valid value and declares most of its keys."""
        if not isinstance(value, self._kind):
            return self._find_class(value)
        likely = self._rank_likely(value)
        if not likely:
            return None
        try:
            for index in likely[:-1]:
                if self._compiled.accepts(self._schemas[index], value):
                    return index
        except ValueError:  # jsonschema-rs has met a nested instance.
            return self.choose_fitting(copy_as_json(value))
        # The value is known to be valid, so the last one need not be asked.
        return likely[-1]

    def choose_nearest(self, value: Any) -> int | None:
        """Choose the member that a value breaks least."""
        if not isinstance(value, self._kind):
            return self._find_class(value)
        plain = copy_as_json(value)
        for index in self._list_selected(plain) or self._rank_likely(plain):
            if self._compiled.accepts(self._schemas[index], plain):
                return index
        candidates = self._list_candidates(plain)
        if len(candidates) == 1:
            return candidates[0]
        return min(candidates, key=lambda index: self._measure_distance(index, plain))

    def _find_class(self, value: object) -> int | None:
        if isinstance(value, BaseModel):
            for index, member in enumerate(self._members):
                if member in type(value).__mro__:
                    return index
        return None

    def _rank_likely(self, value: Any) -> list[int]:
        """List the members that may accept a value, the one that it is most like first."""
        summaries = self._summaries
        likely = [index for index, summary in enumerate(summaries) if summary.may_accept(value)]
        likely.sort(key=lambda index: -summaries[index].count_declared(value))
        selected = self._list_selected(value)
        likely.sort(key=lambda index: index not in selected)
        return likely

    def _list_selected(self, value: Any) -> list[int]:
        """List the classes that a discriminator selects, though their own schemas fix no tag."""
        selected = []
        for index, tags in enumerate(self._tags):
            if any(value.get(name) in values for name, values in tags.items()):
                selected.append(index)
        return selected

    def _list_candidates(self, value: Any) -> list[int]:
        """List all the members, or only those that the value's tags name."""
        selected = self._list_selected(value)
        if selected:
            return selected
        candidates = self._summaries
        if isinstance(value, dict) and value.keys() & find_telling_tags(candidates).keys():
            candidates = find_meant(candidates, value) or candidates
        return [index for index, summary in enumerate(self._summaries) if summary in candidates]

    def _measure_distance(self, index: int, value: Any) -> _Distance:
        violations = find_tolerantly(self._compiled, self._schemas[index], value)
        undeclared = len(value) - self._summaries[index].count_declared(value)
        return _Distance(len(drop_novelties(violations)), len(violations), undeclared)
