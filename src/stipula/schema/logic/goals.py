"""Remembers the answers of the search, and ends its recursion.

A goal that comes up again while it is being searched concerns a proper part of the value. The
smallest value that meets a goal has no such part, so the inner goal may be taken to have none.
That holds under negation too, but whatever was concluded from it is provisional until the outer
goal has itself turned out to have no value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from stipula.documents.pointers import Json
from stipula.schema.logic.terms import Term

Found = tuple[Json] | None
"""The value is wrapped, since `null` is one."""


class Answer(NamedTuple):
    found: Found = None
    unknown_reason: str | None = None
    """Why there may be a value although none was found."""

    @property
    def is_empty(self) -> bool:
        return self.found is None and self.unknown_reason is None


@dataclass(slots=True)
class _Frame:
    relies_on: int
    """The position of the earliest goal that it has taken to have no value."""
    unknown_reason: str | None = None


class Goals:
    def __init__(self, search: Callable[[Term], Found]) -> None:
        self._search = search
        self._answers: dict[Term, Answer] = {}
        self._assumed: dict[Term, int] = {}
        self._frame = _Frame(0)

    def answer(self, goal: Term) -> Answer:
        self.find(goal)
        return self._answers[goal]

    def abandon(self, goal: Term, reason: str) -> Answer:
        self._assumed.clear()
        self._answers[goal] = Answer(unknown_reason=reason)
        return self._answers[goal]

    def give_up(self, reason: str) -> None:
        self._frame.unknown_reason = self._frame.unknown_reason or reason

    def find(self, goal: Term) -> Found:
        if (known := self._answers.get(goal)) and known.found:
            return known.found
        if not known and goal not in self._assumed:
            self._pursue(goal)
        if goal in self._assumed:
            self._frame.relies_on = min(self._frame.relies_on, self._assumed[goal])
            return None
        found, unknown_reason = self._answers[goal]
        if unknown_reason:
            self.give_up(unknown_reason)
        return found

    def _pursue(self, goal: Term) -> None:
        position = self._assumed[goal] = len(self._assumed)
        outer, frame = self._frame, _Frame(position)
        self._frame = frame
        try:
            found = self._search(goal)
        finally:
            self._frame = outer
        answer = Answer(found, None if found else frame.unknown_reason)
        if answer.is_empty and frame.relies_on < position:
            outer.relies_on = min(outer.relies_on, frame.relies_on)
            return
        while len(self._assumed) > position:
            provisional, _ = self._assumed.popitem()
            if not found:
                self._answers[provisional] = answer
        self._answers[goal] = answer
