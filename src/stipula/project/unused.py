"""Edits that no verdict covers, since they lie in definitions that no subject uses."""

from collections.abc import Iterable

from stipula.compare.report import Change
from stipula.contract.model import Contract
from stipula.documents.document import Place
from stipula.schema.linked import Schema


def edited_unused_definitions(old: Contract, changes: Iterable[Change]) -> list[str]:
    """Their names. People may well use them: through the models, or by a `$ref` from outside."""
    edited = [
        subject.place.child(*change.path)
        for change in changes
        if change.side == "value" and (subject := old.subjects.get(change.subject))
    ]
    schemas = [each.schemas["value"] for each in old.subjects.values() if "value" in each.schemas]
    if not edited or not schemas:
        return []
    shared = schemas[0]
    used = Schema({"allOf": [schema.root for schema in schemas]}, shared.definitions).reachable()
    return [
        name
        for name in sorted(shared.places.keys() - used)
        if any(_holds(shared.places[name], place) for place in edited)
        and not any(_holds(shared.places[name], shared.places[other]) for other in used)
    ]


def _holds(outer: Place, inner: Place) -> bool:
    return outer.document is inner.document and f"{inner.pointer}/".startswith(f"{outer.pointer}/")
