"""What a team has decided about how its contract is judged."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from stipula.compare.report import Verdict
from stipula.contract.model import Direction

_T = TypeVar("_T")

BOTH: tuple[Direction, ...] = ("input", "output")


@dataclass(frozen=True)
class Policy:
    """The settings of one comparison, from the command line and the configuration."""

    direction: str | None = None
    """`input`, `output` or `both`, for the definitions that `inputs` and `outputs` do not name."""
    strict: bool = False
    """Whether schemas are compared as plain sets of values, with no assumption about clients."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    rules: Mapping[str, Verdict] = field(default_factory=dict)
    """The verdicts that the team gives to some rules, in place of their own."""
    subjects: tuple[str, ...] = ()
    """If there are any, only these subjects are compared."""
    formats: str | None = None
    """With `assert` a `format` is a constraint, and with `annotate` it is none.

    By default a change must be safe under both readings.
    """
    today: datetime.date = field(default_factory=datetime.date.today)
    """The day against which sunsets are judged."""


def sender_of(direction: Direction, old: _T, new: _T) -> _T:
    """Choose the version that sends: old clients send inputs, and the new server sends outputs."""
    if direction == "input":
        return old
    return new


def receiver_of(direction: Direction, old: _T, new: _T) -> _T:
    """Choose the version that has to accept what the other one sends."""
    if direction == "input":
        return new
    return old
