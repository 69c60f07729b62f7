"""Judges named schemas, which flow as their users do. An edit is reported where it was made."""

from collections.abc import Hashable, Iterator

from stipula.compare.comparison import Question, SchemaComparison, open_comparison
from stipula.compare.context import ComparisonContext
from stipula.compare.defects import SidePair, find_readable_sides
from stipula.compare.pending import PendingFinding, SubjectPair
from stipula.compare.places import EditKey
from stipula.compare.policy import BOTH
from stipula.compare.report import Verdict
from stipula.compare.usage import Usage
from stipula.contract.model import Direction


def judge_definitions(
    context: ComparisonContext, pairs: list[SubjectPair]
) -> Iterator[PendingFinding]:
    """Judge each pair of definitions in every direction in which it flows."""
    readable: dict[str, SidePair] = {}
    for old, new in pairs:
        if "value" in old.sides and "value" in new.sides:
            sides = find_readable_sides(old.sides["value"], new.sides["value"])
            if sides:
                readable[new.name] = sides
    if not readable:
        return
    usage = Usage(context.old, context.new, context.policy)
    names = sorted(readable, key=usage.rank_used_first().__getitem__)

    reviewed: set[Hashable] = set()
    for direction in BOTH:
        flowing = {name: readable[name] for name in names if name in usage.flows[direction]}
        for finding in _judge_together(_open_all(context, flowing, direction), usage):
            # A changed default is one matter, whichever way it flows.
            matter = (finding.subject, finding.rule, finding.edit)
            if finding.verdict == "review":
                if matter in reviewed:
                    continue
                reviewed.add(matter)
            finding.affects = usage.users_of(finding.subject)
            yield finding


def _open_all(
    context: ComparisonContext, definitions: dict[str, SidePair], direction: Direction
) -> list[SchemaComparison]:
    comparisons = []
    for name, sides in definitions.items():
        assert sides.old.schema and sides.new.schema
        old = context.old.flowing(sides.old.schema, direction)
        new = context.new.flowing(sides.new.schema, direction)
        comparison = open_comparison(context, Question(name, old, new, direction, definitions))
        if comparison:
            comparisons.append(comparison)
    return comparisons


def _judge_together(comparisons: list[SchemaComparison], usage: Usage) -> list[PendingFinding]:
    """Judge definitions that may use each other. The used ones come first."""
    findings: list[PendingFinding] = []
    for comparison in comparisons:
        findings += comparison.judge_own_edits()
    settled: dict[EditKey, Verdict] = {}
    for finding in findings:
        if finding.edit and finding.verdict:
            settled[finding.edit] = finding.verdict
    for comparison in comparisons:
        findings += comparison.judge_peers_edits(settled)

    # Where a definition is known to break, its users need not say so again.
    broken_users: set[str] = set()
    for comparison in comparisons:
        if comparison.is_broken:
            broken_users.update(usage.users_of(comparison.subject))
    touched_users: set[str] = set()
    for name in {finding.subject for finding in findings}:
        touched_users.update(usage.users_of(name))

    for comparison in comparisons:
        if comparison.subject in broken_users:
            continue
        of_whole = comparison.judge_whole(is_quiet=comparison.subject in touched_users)
        findings += of_whole
        if of_whole:
            touched_users.update(usage.users_of(comparison.subject))
            if comparison.is_broken:
                broken_users.update(usage.users_of(comparison.subject))
    return findings
