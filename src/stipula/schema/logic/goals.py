"""Remembers the answers of the search, and ends its recursion.

A goal that comes up again while it is being searched concerns a proper part of the value. The
smallest value that meets a goal has no such part, so the inner goal may be taken to have none.
That holds under negation too, but whatever was concluded from it is provisional until the outer
goal has itself turned out to have no value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from stipula.schema.logic.terms import Term


class Found(NamedTuple):
    """A JSON value that meets a goal. It is wrapped because None, as `null`, may be one."""

    value: Any


class Answer(NamedTuple):
    """The result of a search: a value, a proof that there is none, or the reason for neither."""

    found: Found | None = None
    unknown_reason: str | None = None
    """Why there may be a value although none was found."""

    @property
    def is_empty(self) -> bool:
        """Whether it is proved that no value meets the goal."""
        return self.found is None and self.unknown_reason is None


@dataclass(slots=True)
class _Frame:
    """The state of the search for one goal."""

    relies_on: int
    """The position of the earliest goal that it has taken to have no value."""
    unknown_reason: str | None = None


class Goals:
    """Searches for each goal once, however often and from however deep it is asked for."""

    def __init__(self, search: Callable[[Term], Found | None]) -> None:
        self._search = search
        self._answers: dict[Term, Answer] = {}
        # The goals that are taken to have no value for now, each with its position among them.
        self._assumed: dict[Term, int] = {}
        self._frame = _Frame(0)

    def answer(self, goal: Term) -> Answer:
        """Search for a goal from outside any other search."""
        self.find(goal)
        return self._answers[goal]

    def abandon(self, goal: Term, reason: str) -> Answer:
        """Forget what a search assumed before an exception ended it."""
        self._assumed.clear()
        self._answers[goal] = Answer(unknown_reason=reason)
        return self._answers[goal]

    def give_up(self, reason: str) -> None:
        """Note that finding nothing for the present goal is no proof. The first reason stays."""
        self._frame.unknown_reason = self._frame.unknown_reason or reason

    def find(self, goal: Term) -> Found | None:
        """Search for a goal on behalf of the present one, which inherits its doubts."""
        known = self._answers.get(goal)
        if known and known.found:
            return known.found
        if not known and goal not in self._assumed:
            self._pursue(goal)
        if goal in self._assumed:
            self._frame.relies_on = min(self._frame.relies_on, self._assumed[goal])
            return None
        answer = self._answers[goal]
        if answer.unknown_reason:
            self.give_up(answer.unknown_reason)
        return answer.found

    def _pursue(self, goal: Term) -> None:
        position = self._assumed[goal] = len(self._assumed)
        outer = self._frame
        frame = self._frame = _Frame(position)
        try:
            found = self._search(goal)
        finally:
            self._frame = outer
        if found:
            answer = Answer(found)
        else:
            answer = Answer(unknown_reason=frame.unknown_reason)
        if answer.is_empty and frame.relies_on < position:
            # The proof rests on an outer goal, so this one stays assumed until that is settled.
            outer.relies_on = min(outer.relies_on, frame.relies_on)
            return
        # What was assumed within this goal shares its fate, or must be searched for again.
        while len(self._assumed) > position:
            provisional, _ = self._assumed.popitem()
            if not found:
                self._answers[provisional] = answer
        self._answers[goal] = answer
