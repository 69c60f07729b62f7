"""What to do about a break: the rows of `remedies.toml`, filled in."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from stipula.compare.causes.grouping import Group, grouped
from stipula.compare.causes.messages import some
from stipula.compare.causes.moves import Move
from stipula.compare.causes.subjects import WENT

_MOST_STEPS = 2


@cache
def remedy_rows() -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath("remedies.toml").read_text("utf-8"))


def remedies_for(breaks: Group, moves: Sequence[Move]) -> tuple[str, str]:
    """A sentence for the owner and one for clients, on the first and so most harmful `breaks`."""
    rows = remedy_rows()
    steps = [(rows[move.kind], {"old": some(move.old), "new": some(move.new)}) for move in moves]
    moved = {name for move in moves for name in (*move.old, *move.new)}
    named = [(one.name or one.holder.subject or "the value", one) for one in breaks]
    names = {effect: name for name, effect in named if name not in moved}
    for rule, effects in grouped(names, lambda effect: effect.finding.rule).items():
        steps.append(
            (rows.get(rule, rows["other"]), {"names": some(map(names.__getitem__, effects))})
        )
        if rule == WENT:  # the rest follows from it
            break
    owner, client = (
        "; and ".join(row[party].format_map(words) for row, words in steps[:_MOST_STEPS])
        for party in ("owner", "client")
    )
    return f"To avoid the break, {owner}.", f"Otherwise clients must {client}."
