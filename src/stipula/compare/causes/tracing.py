"""Turns findings into causes, the worst first."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from stipula.compare.causes.effects import Effect, Group, effect_of, group_by, verdict_of
from stipula.compare.causes.excerpts import find_excerpts
from stipula.compare.causes.grouping import group_effects
from stipula.compare.causes.messages import write_message
from stipula.compare.causes.moves import Move, find_moves
from stipula.compare.causes.remedies import Advice, advise
from stipula.compare.causes.subjects import CAME, WENT, group_subjects
from stipula.compare.causes.versions import Version, Versions
from stipula.compare.report import WORST_FIRST, Cause, Finding
from stipula.contract.model import Contract
from stipula.documents.json_types import JsonObject
from stipula.stack import stack_safe

# Only clients that validate results, or match them exhaustively, feel these.
_SURPLUS_RULES = ("output-property-added", "output-extras-allowed", "output-bound-loosened")
_MOST_SEPARATE_RENAMES = 2


class _Rank(NamedTuple):
    """Where a cause stands in a report. Lower comes first."""

    verdict: int
    negated_harm: int
    negated_size: int


@stack_safe
def trace_causes(old: Contract, new: Contract, findings: Sequence[Finding]) -> tuple[Cause, ...]:
    """Put each finding into exactly one cause. Causes are ranked by verdict, harm and reach."""
    versions = Versions(Version(old), Version(new))
    of_subjects = group_subjects([effect_of(finding) for finding in findings], versions)
    groups = of_subjects.groups + group_effects(of_subjects.others, versions)
    return tuple(_make_cause(group, versions) for group in sorted(groups, key=_rank))


def _weigh_harm(effect: Effect) -> int:
    """Weigh an effect: a failed call is worst, then a lack in a result, then a surplus."""
    finding = effect.finding
    if finding.direction is None:
        return 8  # a whole subject is concerned
    if finding.direction == "input":
        return 4
    if finding.rule in _SURPLUS_RULES:
        return 1
    return 2


def _find_leading(group: Group) -> Group:
    """Return the effects that give the group its verdict, the most harmful first."""
    verdict = verdict_of(group)
    leading = [effect for effect in group if effect.finding.verdict == verdict]
    return sorted(leading, key=_weigh_harm, reverse=True)


def _rank(group: Group) -> _Rank:
    leading = _find_leading(group)
    harm_by_subject: dict[str, int] = {}
    for effect in leading:
        for subject in effect.finding.affects or [effect.finding.subject]:
            harm_by_subject.setdefault(subject, _weigh_harm(effect))
    verdict = WORST_FIRST.index(verdict_of(group))
    return _Rank(verdict, -sum(harm_by_subject.values()), -len(leading))


def _make_cause(group: Group, versions: Versions) -> Cause:
    verdict = verdict_of(group)
    leading = _find_leading(group)
    ordered = leading + [effect for effect in group if effect.finding.verdict != verdict]
    moves = _list_moves(group, versions)
    advice = Advice()
    if verdict == "breaking":
        advice = advise(leading, moves)
    excerpts: tuple[JsonObject, ...] = ()
    if verdict != "compatible":
        excerpts = find_excerpts(ordered, versions)
    findings = tuple(effect.finding for effect in ordered)
    message = write_message(group, leading, moves)
    split = partial(_split_by_subject, group, versions)
    return Cause(message, findings, excerpts, advice.remedy, advice.migration, split)


def _split_by_subject(group: Group, versions: Versions) -> list[Cause]:
    """A share of a definition holds for all its users, and that of a rename has both names."""
    if _is_of_renames(group):
        shares = [group[start : start + 2] for start in range(0, len(group), 2)]
    else:
        by_reach = group_by(group, lambda effect: (effect.finding.subject, effect.finding.affects))
        shares = list(by_reach.values())
    return [_make_cause(share, versions) for share in shares]


def _is_of_renames(group: Group) -> bool:
    """A group of renamed subjects has each old name followed by the new one."""
    return group[0].finding.rule == WENT and group[-1].finding.rule == CAME


def _list_moves(group: Group, versions: Versions) -> list[Move]:
    if _is_of_renames(group):
        names = tuple(effect.holder.subject for effect in group)
        return [Move("renamed", names[::2], names[1::2])]

    # Copies of one object had the same edits, so one of them tells for all.
    objects = {}
    for own in group_by(group, lambda effect: effect.holder).values():
        objects[frozenset(effect.signature for effect in own)] = own
    is_all = len({effect.name for effect in group}) == 2
    moves: dict[Move, None] = {}
    for own in objects.values():
        moves.update(dict.fromkeys(find_moves(own, versions, is_all=is_all)))

    renames = [move for move in moves if move.kind == "renamed"]
    if len(renames) <= _MOST_SEPARATE_RENAMES:
        return list(moves)
    old_names = tuple(move.old[0] for move in renames)
    new_names = tuple(move.new[0] for move in renames)
    others = [move for move in moves if move.kind != "renamed"]
    return [Move("renamed", old_names, new_names), *others]
