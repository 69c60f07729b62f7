"""Pairs the subjects of two contracts, and gathers the findings of each."""

from collections.abc import Iterator

from stipula.compare.drafts import Draft, finish
from stipula.compare.metadata import metadata_drafts, server_drafts
from stipula.compare.operations import operation_drafts
from stipula.compare.policy import Policy
from stipula.compare.report import Finding
from stipula.compare.schemas import schema_drafts
from stipula.contract.model import Contract, Side, Subject
from stipula.documents.equality import same_json

# Such a schema is well formed, but validators do not agree on what it means.
_LOOP = "reference-loop"


def findings_between(old: Contract, new: Contract, policy: Policy) -> tuple[Finding, ...]:
    for subject in (*old.subjects.values(), *new.subjects.values()):
        for defect in subject.defects:
            if subject.kind != "tool" and defect.rule != _LOOP:
                raise defect.error()
    drafts = [] if policy.subjects else [*server_drafts(old, new), *operation_drafts(old, new)]
    kept = []
    for name in dict.fromkeys(policy.subjects or [*old.subjects, *new.subjects]):
        before, after = old.subjects.get(name), new.subjects.get(name)
        if before and after and before.kind == after.kind:
            kept.append((before, after))
            drafts += [*metadata_drafts(before, after), *_side_drafts(before, after)]
        else:
            drafts += _presence_drafts(before, after, new)
        if after and _is_unreadable(before, after) and _may_differ(before, after, old, new):
            drafts.append(_defect_draft(before or after, after, old, new))
    return finish([*drafts, *schema_drafts(kept, old, new, policy)], policy)


def _presence_drafts(old: Subject | None, new: Subject | None, within: Contract) -> Iterator[Draft]:
    if old:
        message = f"The {_noun(old)} was removed."
        yield Draft("subject-removed", old.name, message, within.place)
    if new:
        yield Draft("subject-added", new.name, f"The {_noun(new)} is new.", new.place)


def _noun(subject: Subject) -> str:
    return subject.kind.noun


def _side_drafts(old: Subject, new: Subject) -> Iterator[Draft]:
    side: Side = "output"
    if side in old.written and side not in new.written:
        message = "The output schema was removed, so clients cannot count on structured results."
        yield Draft("output-schema-removed", new.name, message, new.place, direction="output")
    elif side in new.written and side not in old.written:
        place, message = new.place.child("outputSchema"), "Results now have a schema."
        yield Draft("output-schema-added", new.name, message, place, direction="output")


def _is_unreadable(*subjects: Subject | None) -> bool:
    return any(one.defects or len(one.schemas) < len(one.written) for one in subjects if one)


def _may_differ(before: Subject | None, after: Subject, old: Contract, new: Contract) -> bool:
    if before is None:
        return True
    if after.kind == "definition":  # what it uses is unknown
        return not same_json(old.frozen, new.frozen)
    return not same_json(
        [dict(before.written), dict(before.metadata)], [dict(after.written), dict(after.metadata)]
    )


def _defect_draft(before: Subject, after: Subject, old: Contract, new: Contract) -> Draft:
    is_new = _is_unreadable(after)
    subject, contract = (after, new) if is_new else (before, old)
    defect = (subject.defects or contract.defects)[0]
    version = "new" if is_new else "old"
    return Draft(
        "defective-schema",
        after.name,
        f"This cannot be compared, because the {version} version is defective: {defect.message}.",
        defect.place if is_new else after.place,
        constraints=[dict(before.written), dict(after.written)],
        direction=defect.side if defect.side != "value" else None,
    )
