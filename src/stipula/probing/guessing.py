"""Guesses which records the parts of a refused call should have named."""

from collections.abc import Iterator, Sequence

from stipula.probing.calling import Caller
from stipula.probing.filling import Role, Slot, is_end
from stipula.probing.records import Call
from stipula.probing.refusals import NOT_THERE, mentions
from stipula.probing.resources import Collection, Source
from stipula.schema.values.paths import name_at

Guess = dict[str, Source]
"""The source for each part, by the key of its name."""


def list_guesses(caller: Caller, refused: Call, slots: Sequence[Slot]) -> Iterator[Guess]:
    """Yield guesses, first those for which a name or the refusal's words speak."""
    if refused.status not in NOT_THERE:
        return
    open_slots = {}
    for slot in slots:
        is_in_header = refused.plan.location_of(slot.path) in ("header", "cookie")
        if not is_in_header and slot.key not in caller.resources.learnt_for(refused.operation):
            open_slots[slot.key] = slot
    ranked: list[tuple[int, Guess]] = []
    for collection in _list_collections(caller, refused):
        is_mentioned = mentions(refused, collection.noun)
        guess = {}
        for key, slot in open_slots.items():
            guess[key] = Source(collection, (key, *collection.keys))
            signs = [
                is_mentioned,
                mentions(refused, name_at(slot.path)),
                key.endswith(collection.keys[0]) or collection.noun in key,
                slot.role is Role.ID,
            ]
            ranked.append((sum(signs), {key: guess[key]}))
        # A transfer needs two accounts at once.
        ends = {key: guess[key] for key, slot in open_slots.items() if is_end(name_at(slot.path))}
        if len(ends) > 1:
            ranked.append((is_mentioned + 2, ends))
        if len(guess) > max(len(ends), 1):
            ranked.append((is_mentioned, guess))
    for _, guess in sorted(ranked, key=lambda entry: -entry[0]):
        yield guess


def _list_collections(caller: Caller, refused: Call) -> list[Collection]:
    """List the collections of which a record is known, other than the call's own."""
    collections = []
    for collection in caller.resources.collections:
        records = caller.book.foreign(collection) + caller.book.living(collection)
        has_ids = any(record.identity is not None for record in records)
        if has_ids and collection.noun and collection.creator is not refused.operation:
            collections.append(collection)
    return sorted(collections, key=lambda collection: collection.path.count("{}"))
