"""Judges named schemas, which flow as their users do. An edit is reported where it was made."""

from collections.abc import Hashable, Iterator
from itertools import chain

from stipula.compare.comparison import ComparisonContext, SchemaComparison
from stipula.compare.pending import PendingFinding, SubjectPairs
from stipula.compare.policy import BOTH
from stipula.compare.report import WORST_FIRST
from stipula.compare.usage import Usage
from stipula.contract.model import Direction


def judge(context: ComparisonContext, pairs: SubjectPairs) -> Iterator[PendingFinding]:
    if not (pairs := [pair for pair in pairs if all("value" in one.schemas for one in pair)]):
        return
    usage = Usage(context.old, context.new, context.policy)
    ranks = usage.used_first()
    pairs = sorted(pairs, key=lambda pair: ranks[pair[1].name])
    reviewed: set[Hashable] = set()
    for finding in chain.from_iterable(_in_direction(context, pairs, usage, one) for one in BOTH):
        finding.affects = usage.users(finding.subject)
        if finding.verdict == "review":  # a changed default is one matter, whichever way it flows
            if (finding.subject, finding.rule, finding.edit) in reviewed:
                continue
            reviewed.add((finding.subject, finding.rule, finding.edit))
        yield finding


def _in_direction(
    context: ComparisonContext, pairs: SubjectPairs, usage: Usage, direction: Direction
) -> list[PendingFinding]:
    pairs = [pair for pair in pairs if pair[1].name in usage.flows[direction]]
    peers = {after.name for _, after in pairs}
    comparisons: list[SchemaComparison] = []
    for before, after in pairs:
        schemas = (
            context.old.flowing(before.schemas["value"], direction),
            context.new.flowing(after.schemas["value"], direction),
        )
        if comparison := context.open(after.name, *schemas, direction, peers):
            comparisons.append(comparison)
    findings = [finding for one in comparisons for finding in one.local_findings()]
    settled = {finding.edit: finding.verdict or WORST_FIRST[0] for finding in findings}
    for comparison in comparisons:
        findings += comparison.findings_via_refs(settled)
    # Where a part is known to break, its users need not say so again.
    explained = {u for one in comparisons if one.is_broken for u in usage.users(one.subject)}
    touched = {user for name in {d.subject for d in findings} for user in usage.users(name)}
    for comparison in comparisons:
        if comparison.subject not in explained:
            closing = comparison.unattributed_findings(is_quiet=comparison.subject in touched)
            findings += closing
            users = usage.users(comparison.subject) if closing else ()
            touched.update(users)
            explained.update(users if comparison.is_broken else ())
    return findings
