"""Findings in, causes out, the worst first."""

from collections.abc import Sequence

from stipula.compare.causes.effects import Effect, effect_of
from stipula.compare.causes.excerpts import excerpts_of
from stipula.compare.causes.grouping import Group, group_effects, grouped, verdict_of
from stipula.compare.causes.messages import message_of
from stipula.compare.causes.moves import Move, moves_in
from stipula.compare.causes.remedies import remedies_for
from stipula.compare.causes.subjects import CAME, WENT, group_subjects
from stipula.compare.causes.versions import Versions
from stipula.compare.report import WORST_FIRST, Cause, Finding
from stipula.contract.model import Contract
from stipula.stack import stack_safe

# Only clients that validate results, or match them exhaustively, feel these.
_SURPLUS = ("output-property-added", "output-extras-allowed", "output-bound-loosened")


@stack_safe
def causes_of(old: Contract, new: Contract, findings: Sequence[Finding]) -> tuple[Cause, ...]:
    """Each finding belongs to exactly one. They are ranked by verdict, then by harm and reach."""
    versions = Versions(old, new)
    of_subjects, others = group_subjects(list(map(effect_of, findings)), versions)
    groups = sorted([*of_subjects, *group_effects(others, versions)], key=_rank)
    return tuple(_cause(group, versions) for group in groups)


def _harm(effect: Effect) -> int:
    """Calls that fail are worse than results that lack something, and those than a surplus."""
    finding = effect.finding
    if finding.direction is None:
        return 8
    return 4 if finding.direction == "input" else 1 if finding.rule in _SURPLUS else 2


def _leading(group: Group) -> Group:
    """The effects that give the group its verdict, the most harmful first."""
    verdict = verdict_of(group)
    return sorted((one for one in group if one.finding.verdict == verdict), key=_harm, reverse=True)


def _rank(group: Group) -> tuple[int, int, int]:
    leading = _leading(group)
    harms: dict[str, int] = {}
    for effect in leading:
        for subject in effect.finding.affects or [effect.finding.subject]:
            harms.setdefault(subject, _harm(effect))
    return (WORST_FIRST.index(verdict_of(group)), -sum(harms.values()), -len(leading))


def _cause(group: Group, versions: Versions) -> Cause:
    leading, verdict = _leading(group), verdict_of(group)
    moves = _moves(group, versions)
    rest = [effect for effect in group if effect.finding.verdict != verdict]
    findings = tuple(effect.finding for effect in (*leading, *rest))
    remedies = remedies_for(leading, moves) if verdict == "breaking" else ("", "")
    excerpts = excerpts_of([*leading, *rest], versions) if verdict != "compatible" else ()
    return Cause(message_of(group, leading, moves), findings, excerpts, *remedies)


def _moves(group: Group, versions: Versions) -> list[Move]:
    if group[0].finding.rule == WENT and group[-1].finding.rule == CAME:
        names = tuple(effect.holder.subject for effect in group)
        return [Move("renamed", names[::2], names[1::2])]
    # Copies of one object had the same edits, so one of them tells for all.
    copies = grouped(group, lambda effect: effect.holder).values()
    objects = {frozenset(effect.signature for effect in own): own for own in copies}.values()
    is_all = len({effect.name for effect in group}) == 2
    moves = (move for own in objects for move in moves_in(own, versions, is_all=is_all))
    distinct = list(dict.fromkeys(moves))
    renames = [move for move in distinct if move.kind == "renamed"]
    if len(renames) <= 2:
        return distinct
    together = Move("renamed", tuple(m.old[0] for m in renames), tuple(m.new[0] for m in renames))
    return [together, *(move for move in distinct if move not in renames)]
