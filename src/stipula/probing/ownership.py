"""The rules that keep a probe from changing what it did not create."""

from stipula.contract.http import Operation
from stipula.probing.filling import Draft, Role
from stipula.probing.records import RecordBook
from stipula.probing.resources import Collection, ResourceMap
from stipula.probing.verbs import segments_of
from stipula.schema.values.vocabulary import words_of

# A POST with one of these words in its name acts on something that is there already.
_CHANGING_WORDS = frozenset(
    {"activate", "all", "approve", "archive", "ban", "cancel", "change", "clean", "cleanup"}
    | {"clear", "close", "config", "configuration", "deactivate", "delete", "destroy", "disable"}
    | {"drop", "edit", "empty", "enable", "erase", "evict", "expire", "flush", "invalidate"}
    | {"kill", "lock", "logout", "maintenance", "merge", "migrate", "password", "pause"}
    | {"preferences", "prune", "purge", "reboot", "rebuild", "reindex", "reload", "remove"}
    | {"rename", "replace", "reset", "restart", "restore", "revoke", "rollback", "rotate", "seed"}
    | {"set", "settings", "shutdown", "signout", "stop", "suspend", "sync", "terminate", "toggle"}
    | {"truncate", "unlock", "update", "wipe"}
)


class NotOursError(Exception):
    """A call is not sent, since it could change something that the probe did not create."""


def may_name_foreign(
    operation: Operation, named: Collection, resources: ResourceMap, *, is_in_path: bool
) -> bool:
    """Tell whether an unsafe call may name a record of `named` that was there before.

    A payment for somebody's order changes that order for good. So the call must add a record that
    can be deleted again, or else only refer to one of a catalogue to which nobody can add.
    """
    made = resources.made_by(operation)
    if made is None or not resources.adds_records(operation):
        return False
    if made.item_operation("DELETE") is not None and not made.is_made_by_action:
        return True
    return not is_in_path and named.is_catalogue


def require_harmless(draft: Draft, resources: ResourceMap, book: RecordBook) -> None:
    """Raise `NotOursError` unless an unsafe request adds a record, or acts on one of ours."""
    operation = draft.plan.operation
    adds_record = resources.adds_records(operation)
    if adds_record:
        _require_new_key(draft, resources, book)

    in_path = [slot for slot in draft.slots() if slot.is_in_path and slot.sources]
    for slot in in_path:
        reference = draft.references.get(slot.path)
        if reference is not None and reference.record.is_own:
            return
    if in_path:
        parent = in_path[0].sources[0].collection
        if may_name_foreign(operation, parent, resources, is_in_path=True):
            return
        raise NotOursError("it would change a record that the probe could not create")

    own = resources.beside(operation)
    named = [reference.record for reference in draft.references.values()]
    if any(record.is_own and record.collection is own for record in named):
        return  # Its query or its body names a record of ours.
    if operation.method != "POST":
        raise NotOursError("it would change something that the probe did not create")
    if adds_record and own is not None and own.item_operations:
        return
    # Some frameworks answer each POST with 201, so that status does not show that it only adds.
    if not any(record.is_own for record in named) and _is_named_like_change(operation):
        raise NotOursError("by its name, it may change what the probe did not create")
    if not draft.plan.has_parts and not _is_bare_creator(operation, resources):
        raise NotOursError("it takes nothing, so it can only act on what is there already")


def _is_named_like_change(operation: Operation) -> bool:
    words = words_of(" ".join(segments_of(operation)))
    words += words_of(operation.operation_id or "")[:1]
    return not _CHANGING_WORDS.isdisjoint(words)


def _is_bare_creator(operation: Operation, resources: ResourceMap) -> bool:
    """Tell `POST /carts`, which needs no body, from an action such as `POST /rollover`."""
    made = resources.made_by(operation)
    if made is None or not resources.adds_records(operation):
        return False
    return made.path.endswith("s") or made.is_named_in_paths or bool(made.expressions)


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
