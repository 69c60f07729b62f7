"""What a theory may ask of the search that called it."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from stipula.documents.json_types import JsonValue
from stipula.schema.budget import Budget
from stipula.schema.logic.branch import Branch
from stipula.schema.logic.goals import Found
from stipula.schema.logic.kinds import Exact
from stipula.schema.logic.open_objects import PossibleSubschema
from stipula.schema.logic.terms import Term, Terms


class Search(Protocol):
    """A theory builds one kind of value, and asks here for the names and items within it."""

    terms: Terms
    budget: Budget
    holds: Callable[[Term, Any], bool]
    """Tells whether a term is true of a value."""

    def find(self, term: Term) -> Found | None:
        """Find a value of `term`. None proves that there is none, unless `give_up` was called."""

    def distinct(self, term: Term) -> Iterator[Any]:
        """Yield the values of `term`, one by one."""

    def satisfies(self, branch: Branch, value: JsonValue | Exact) -> bool:
        """Tell whether all the atoms of the branch are true of `value`."""

    def possible_subschemas(self, branch: Branch) -> list[PossibleSubschema]:
        """List what might apply to the value besides the branch's atoms."""

    def give_up(self, reason: str) -> None:
        """Say that a part of the search was left out, so that finding nothing is no proof."""
