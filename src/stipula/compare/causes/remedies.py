"""What to do about a break. The sentences are the rows of `remedies.toml`, filled in."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from stipula.compare.causes.effects import Effect, Group, group_by
from stipula.compare.causes.messages import join_some
from stipula.compare.causes.moves import Move
from stipula.compare.causes.subjects import WENT
from stipula.compare.report import Finding

_MOST_STEPS = 2
# Only subjects of these kinds can announce their end.
_KINDS_WITH_SUNSET = ("operation", "webhook", "callback")


class Advice(NamedTuple):
    remedy: str = ""
    """How the owner can make the change without the break."""
    migration: str = ""
    """What a client has to change otherwise."""


class _Step(NamedTuple):
    """One row, with the words for its gaps."""

    row: dict[str, str]
    words: dict[str, str]


@cache
def remedy_rows() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("remedies.toml").read_text("utf-8"))


def advise(breaks: Group, moves: Sequence[Move]) -> Advice:
    """Advise on the first, and so the most harmful, of some breaks."""
    steps = _list_steps(breaks, moves)[:_MOST_STEPS]
    owner = _join_steps(steps, "owner")
    client = _join_steps(steps, "client")
    sentences = [f"To avoid the break, {owner}.", *_list_ways_out(breaks[0].finding)]
    return Advice(" ".join(sentences), f"Otherwise clients must {client}.")


def _join_steps(steps: Sequence[_Step], reader: str) -> str:
    # Two rules may ask the same of one reader.
    clauses = dict.fromkeys(step.row[reader].format_map(step.words) for step in steps)
    return "; and ".join(clauses)


def _list_steps(breaks: Group, moves: Sequence[Move]) -> list[_Step]:
    rows = remedy_rows()
    steps = []
    moved: set[str] = set()
    for move in moves:
        moved.update(move.old, move.new)
        words = {"old": join_some(move.old), "new": join_some(move.new)}
        steps.append(_Step(rows[move.kind], words))
    unmoved = [effect for effect in breaks if _name_of(effect) not in moved]
    for rule, effects in group_by(unmoved, lambda effect: effect.finding.rule).items():
        words = {"names": join_some(map(_name_of, effects))}
        steps.append(_Step(rows.get(rule, rows["other"]), words))
        if rule == WENT:
            break  # the rest follows from it
    return steps


def _list_ways_out(finding: Finding) -> list[str]:
    """List what would let the same edit pass, besides accepting it."""
    row = remedy_rows().get(finding.rule)
    if row is None:
        return []  # it is the project's own `rules` that made this a break
    ways_out = []
    if "way_out" in row and _has_way_out(finding):
        ways_out.append(remedy_rows()["ways_out"][row["way_out"]])
    ways_out.append(remedy_rows()["ways_out"]["rules"])
    return ways_out


def _has_way_out(finding: Finding) -> bool:
    if finding.rule == WENT:
        return finding.subject_kind in _KINDS_WITH_SUNSET
    # A sunset allows a removal, and not a part's becoming optional.
    if finding.rule == "required-part-removed":
        return finding.facts.listed[-1] is None
    return finding.facts.edit is None or finding.facts.edit.aspect in ("property", "enum")


def _name_of(effect: Effect) -> str:
    return effect.name or effect.holder.subject or "the value"
