"""Compares the schemas of paired subjects. In a bundle, an edit is reported where it was made."""

from collections.abc import Hashable, Iterator
from itertools import chain

from stipula.compare.drafts import Draft
from stipula.compare.inquiry import Court, Inquiry
from stipula.compare.policy import BOTH, Direction, Policy
from stipula.compare.report import WORST_FIRST
from stipula.compare.usage import Usage
from stipula.contract.model import Contract, Subject

_Pairs = list[tuple[Subject, Subject]]


def schema_drafts(pairs: _Pairs, old: Contract, new: Contract, policy: Policy) -> Iterator[Draft]:
    court = Court(policy)
    # All are opened before any is judged, so that the validators are compiled once.
    inquiries = [
        court.open(after.name, before.schemas[side], after.schemas[side], side)
        for before, after in pairs
        for side in BOTH
        if side in before.schemas and side in after.schemas
    ]
    for inquiry in filter(None, inquiries):
        yield from inquiry.own_drafts()
        yield from inquiry.closing_drafts()
    if values := [pair for pair in pairs if all("value" in one.schemas for one in pair)]:
        yield from _value_drafts(court, values, Usage(old, new, policy))


def _value_drafts(court: Court, pairs: _Pairs, usage: Usage) -> Iterator[Draft]:
    ranks = usage.used_first()
    pairs = sorted(pairs, key=lambda pair: ranks[pair[1].name])
    reviewed: set[Hashable] = set()
    for draft in chain.from_iterable(_in_direction(court, pairs, usage, one) for one in BOTH):
        draft.affects, draft.subject_kind = usage.users(draft.subject), "definition"
        if draft.verdict == "review":  # a changed default is one matter, whichever way it flows
            if (draft.subject, draft.rule, draft.edit) in reviewed:
                continue
            reviewed.add((draft.subject, draft.rule, draft.edit))
        yield draft


def _in_direction(court: Court, pairs: _Pairs, usage: Usage, direction: Direction) -> list[Draft]:
    pairs = [pair for pair in pairs if direction in usage.directions(pair[1].name)]
    peers = {after.name for _, after in pairs}
    inquiries: list[Inquiry] = []
    for before, after in pairs:
        schemas = (before.schemas["value"], after.schemas["value"])
        if inquiry := court.open(after.name, *schemas, direction, peers):
            inquiries.append(inquiry)
    drafts = [draft for inquiry in inquiries for draft in inquiry.own_drafts()]
    settled = {draft.edit: draft.verdict or WORST_FIRST[0] for draft in drafts}
    for inquiry in inquiries:
        drafts += inquiry.borrowed_drafts(settled)
    # Where a part is known to break, its users need not say so again.
    explained = {u for one in inquiries if one.is_broken for u in usage.users(one.subject)}
    touched = {user for name in {d.subject for d in drafts} for user in usage.users(name)}
    for inquiry in inquiries:
        if inquiry.subject not in explained:
            closing = inquiry.closing_drafts(is_quiet=inquiry.subject in touched)
            drafts += closing
            touched.update(usage.users(inquiry.subject) if closing else ())
            explained.update(usage.users(inquiry.subject) if closing and inquiry.is_broken else ())
    return drafts
