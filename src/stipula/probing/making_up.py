"""Chooses values for the parts of a request that name no known record."""

from dataclasses import dataclass, field

from stipula.contract.http import Operation
from stipula.probing.filling import Draft, Role, Slot
from stipula.probing.ownership import NotOursError
from stipula.probing.records import Record, RecordBook
from stipula.probing.resources import Collection, ResourceMap
from stipula.probing.unique import UniqueValues


@dataclass
class Habits:
    """What the calls of one operation have turned out to need."""

    borrows_values: bool = False
    """Its parts take the values that records hold under the same names."""
    renews_all_texts: bool = False
    """All its texts are new in each call, and not only its names."""
    held: dict[Collection, Record] = field(default_factory=dict)
    """The records that it is called with."""
    has_used_records: bool = False
    """A call has succeeded with `held`, and may have used those records up."""

    def release_records(self) -> None:
        """Let the next call have new records."""
        self.held.clear()
        self.has_used_records = False


class ValueMaker:
    def __init__(self, resources: ResourceMap, book: RecordBook, seed: int) -> None:
        self.unique = UniqueValues(seed)
        self._resources = resources
        self._book = book

    def leave_earlier_runs_behind(self) -> None:
        """Move on to other names, since an earlier run may have left records with ours."""
        self.unique.skip_ahead(self._book.count_foreign())

    def fill(self, draft: Draft, slot: Slot, habits: Habits) -> None:
        if draft.plan.is_safe:
            # A filter that matches nothing would leave the reply with nothing to check.
            if slot.names_something or isinstance(slot.value, str):
                draft.put(slot, self._book.values_named(slot.key, own_only=False))
        elif slot.names_something:
            self._fill_id(draft, slot)
        else:
            self._fill_plain(draft, slot, habits)

    def _fill_id(self, draft: Draft, slot: Slot) -> None:
        operation = draft.plan.operation
        if self._resources.adds_records(operation) and not self._is_new_id(operation, slot):
            # A new record only refers to this one, so it may be anybody's.
            draft.put(slot, self._book.values_named(slot.key, own_only=False))
        elif not draft.put(slot, self.unique.like(slot.value)):
            # A made-up id, such as 1, might well be that of somebody's record.
            raise NotOursError(f"no value of {slot.path[-1]} is sure to name nothing")

    def _is_new_id(self, creator: Operation, slot: Slot) -> bool:
        """Tell whether the slot holds the id of the very record that is being made."""
        collection = self._resources.made_by(creator)
        assert collection is not None
        own_keys = ("id", f"{collection.noun}id", collection.keys[0])
        return not slot.is_in_path and slot.key in own_keys

    def _fill_plain(self, draft: Draft, slot: Slot, habits: Habits) -> None:
        if habits.borrows_values:
            own_only = not self._resources.adds_records(draft.plan.operation)
            if draft.put(slot, self._book.values_named(slot.key, own_only=own_only)):
                return
        is_text = isinstance(slot.value, str)
        if slot.role is Role.NAME or (habits.renews_all_texts and is_text):
            draft.put(slot, self.unique.like(slot.value))
            draft.new_names.append(slot.path)
