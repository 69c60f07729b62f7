"""The rule that keeps a probe from changing what it did not create."""

from stipula.probing.filling import Draft, Role
from stipula.probing.records import RecordBook
from stipula.probing.resources import ResourceMap, segments_of
from stipula.schema.values.vocabulary import words_of

# A POST with one of these words in its path acts on something that is there already.
_CHANGING_WORDS = frozenset(
    {"archive", "ban", "cancel", "change", "clean", "cleanup", "clear", "deactivate", "delete"}
    | {"destroy", "disable", "drop", "edit", "erase", "flush", "kill", "logout", "migrate"}
    | {"password", "prune", "purge", "reboot", "remove", "reset", "restart", "restore", "revoke"}
    | {"rollback", "rotate", "set", "shutdown", "signout", "stop", "suspend", "truncate"}
    | {"update", "wipe"}
)


class NotOursError(Exception):
    """A call is not sent, since it could change something that the probe did not create."""


def require_harmless(draft: Draft, resources: ResourceMap, book: RecordBook) -> None:
    """Raise `NotOursError` unless an unsafe request adds a record, or acts on one of ours."""
    operation = draft.plan.operation
    if resources.adds_records(operation):
        _require_new_key(draft, resources, book)
        return

    in_path = [slot for slot in draft.slots() if slot.is_in_path and slot.sources]
    for slot in in_path:
        reference = draft.references.get(slot.path)
        if reference is not None and reference.record.is_own:
            return
    if in_path:
        raise NotOursError("it would change a record that the probe could not create")

    own = resources.beside(operation)
    named = [reference.record for reference in draft.references.values()]
    if any(record.is_own and record.collection is own for record in named):
        return  # Its query or its body names a record of ours.
    if operation.method != "POST":
        raise NotOursError("it would change something that the probe did not create")
    words = words_of(" ".join(segments_of(operation)))
    if not named and not _CHANGING_WORDS.isdisjoint(words):
        raise NotOursError("by its name, it may change what the probe did not create")


def _require_new_key(draft: Draft, resources: ResourceMap, book: RecordBook) -> None:
    """Some services replace the record that has the same key, where others would refuse."""
    collection = resources.made_by(draft.plan.operation)
    assert collection is not None
    for slot in draft.slots():
        if slot.role not in (Role.ID, Role.NAME) or slot.key not in collection.keys:
            continue
        for record in book.foreign(collection):
            if slot.key in record.fields and record.fields[slot.key].value == slot.value:
                raise NotOursError(f"it might replace the record that has this {slot.key}")
