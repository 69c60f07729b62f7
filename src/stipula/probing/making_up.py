"""Chooses values for the parts of a request that name no known record."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stipula.contract.http import Operation
from stipula.probing.filling import Draft, Role, Slot, is_end
from stipula.probing.ownership import NotOursError, may_name_foreign
from stipula.probing.records import Call, Record, RecordBook
from stipula.probing.resources import Collection, ResourceMap
from stipula.probing.unique import UniqueValues
from stipula.schema.traversal import Path
from stipula.schema.values.paths import name_at


@dataclass
class Habits:
    """What the calls of one operation have turned out to need."""

    borrows_values: bool = False
    """Its parts take the values that records hold under the same names."""
    renewed: set[Path] = field(default_factory=set)
    """The parts other than names that are new in each call."""
    needs_new_records: bool = False
    """A call that succeeds uses up the records that it names."""
    preparation: dict[Collection, Sequence[Call]] = field(default_factory=dict)
    """The calls that bring a new record into the state which the operation needs."""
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
        if self._may_be_anybodys(operation, slot):
            draft.put(slot, self._book.values_named(slot.key, own_only=False))
        elif not draft.put(slot, self.unique.like(slot.value)):
            # A made-up id, such as 1, might well be that of somebody's record.
            raise NotOursError(f"no value of {slot.path[-1]} is sure to name nothing")

    def _may_be_anybodys(self, operation: Operation, slot: Slot) -> bool:
        """Tell whether a new record only refers to what the slot names, and leaves it alone."""
        if not self._resources.adds_records(operation) or self._is_new_id(operation, slot):
            return False
        if not slot.sources and is_end(name_at(slot.path)):
            return False  # A transfer changes both of its ends.
        return all(
            may_name_foreign(operation, one.collection, self._resources, is_in_path=slot.is_in_path)
            for one in slot.sources
        )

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
        if slot.role is Role.NAME or slot.path in habits.renewed:
            taken = set(self._book.values_named(slot.key, own_only=False))
            draft.put(slot, (one for one in self.unique.other_than(slot.value) if one not in taken))
            if isinstance(slot.value, str):
                draft.new_names.append(slot.path)
