"""Brings records of one collection into each state, and tries each action there."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from stipula.contract.http import Operation
from stipula.probing.calling import Caller
from stipula.probing.filling import Draft
from stipula.probing.following import Follower
from stipula.probing.ownership import NotOursError
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record
from stipula.probing.resources import Collection
from stipula.probing.verbs import method_of
from stipula.schema.values.options import Option
from stipula.schema.values.paths import leaves_of, name_at
from stipula.schema.values.vocabulary import words_of

_MOST_REQUESTS = 150
_MOST_REPEATS = 5
_UPDATES = ("PUT", "PATCH")
_STATE_WORDS = frozenset(
    {"status", "state", "stage", "phase", "action", "active", "archived", "closed", "completed"}
    | {"done", "enabled", "frozen", "locked", "paid", "published"}
)

Route = Sequence[Call]
"""The calls that have brought a new record into some state."""


@dataclass(frozen=True)
class _Move:
    operation: Operation
    options: tuple[Option, ...] = ()


@dataclass(frozen=True)
class _Stop:
    """A state that is yet to be explored."""

    route: Route
    state: object
    moves: Sequence[_Move]


class StateWalk:
    """Searches breadth first, so that each fault comes with the fewest calls before it.

    A state is what a record shows under names such as `status`. An action that changes nothing of
    that may still be what another one waits for, as a checkout waits for an item in the cart.
    """

    def __init__(self, caller: Caller, follower: Follower, collection: Collection) -> None:
        self._caller = caller
        self._follower = follower
        self._collection = collection
        self._moves = self._list_moves()
        self._routes: dict[Operation, Route] = {}
        self._pending: deque[_Stop] = deque()
        self._seen: set[object] = set()
        self._last_request = caller.sender.count + _MOST_REQUESTS

    async def run(self) -> dict[Operation, Route]:
        """Give the shortest route to a state in which each operation has succeeded."""
        if not self._moves:
            return {}
        record = await self._caller.create(self._collection)
        if record is None or record.origin is None:
            return {}
        start = await self._read_state(record, record.origin)
        self._seen.add(start)
        with suppress(NotOursError):
            await self._explore(_Stop([], start, self._moves), record)
            while self._pending:
                await self._explore(self._pending.popleft(), None)
        return self._routes

    def _list_moves(self) -> list[_Move]:
        moves = []
        for operation, plan in self._caller.plans.items():
            if plan.is_safe or method_of(operation) == "DELETE" or not self._acts_on_record(plan):
                continue
            switches = [_Move(operation, (one,)) for one in plan.valid if _sets_state(one)]
            if switches:
                moves += switches
            elif operation not in self._collection.item_operations:
                moves.append(_Move(operation))
        if moves:
            updaters = filter(None, map(self._collection.item_operation, _UPDATES))
            moved = {move.operation for move in moves}
            moves += [_Move(updater) for updater in updaters if updater not in moved]
        return moves

    def _acts_on_record(self, plan: RequestPlan) -> bool:
        subject = self._caller.resources.subject_of(plan.operation)
        if subject is not None:
            return subject is self._collection
        for slot in Draft(plan, self._caller.resources, ()).slots():
            if any(source.collection is self._collection for source in slot.sources):
                return True
        return False

    async def _explore(self, stop: _Stop, record: Record | None) -> None:
        refused = []
        unseen_effects = []
        for move in stop.moves:
            record = record or await self._reach(stop.route)
            if record is None:
                return
            call = await self._follower.call(move.operation, record, options=move.options)
            if call is None or not call.has_succeeded:
                refused.append(move)
                continue
            route = [*stop.route, call]
            state = await self._read_state(record, call)
            if state not in self._seen:
                self._seen.add(state)
                self._pending.append(_Stop(route, state, self._moves))
                await self._read_below(record, route)
            elif state == stop.state and move.operation.method == "POST":
                unseen_effects.append(route)
            if move.operation not in self._routes:
                self._routes[move.operation] = stop.route
                if state == stop.state and move.operation.body is None:
                    await self._repeat(move, record)
            await self._delete(record)
            record = None
        if record is not None:
            await self._delete(record)
        waiting = [move for move in refused if move.operation not in self._routes]
        if waiting:
            self._pending += [_Stop(route, stop.state, waiting) for route in unseen_effects]

    async def _reach(self, route: Route) -> Record | None:
        if self._caller.sender.count > self._last_request:
            return None
        record = await self._caller.create(self._collection)
        if record is not None:
            await self._caller.replay(route, record)
        return record

    async def _read_state(self, record: Record, last: Call) -> object:
        read = await self._follower.call(self._collection.item_operation("GET"), record)
        if read is None or not read.has_succeeded:
            read = last
        shown = []
        for leaf in leaves_of(read.reply.get("body")):
            is_in_list = any(isinstance(step, int) for step in leaf.path)
            if not is_in_list and _names_state(leaf.name):
                shown.append((leaf.name, leaf.value))
        return tuple(shown)

    async def _read_below(self, record: Record, route: Route) -> None:
        """Some reads, such as that of a receipt, succeed only in a later state."""
        for operation, read in (await self._follower.read_below(record)).items():
            if read.has_succeeded:
                self._routes.setdefault(operation, route)
        await self._follower.call(self._collection.lister, record)

    async def _repeat(self, move: _Move, record: Record) -> None:
        """An action that takes nothing and leaves the state may count, as a renewal does."""
        for _ in range(_MOST_REPEATS):
            call = await self._follower.call(move.operation, record, options=move.options)
            if call is None or not call.has_succeeded:
                return

    async def _delete(self, record: Record) -> None:
        await self._follower.call(self._collection.item_operation("DELETE"), record)


def _names_state(name: str) -> bool:
    return not _STATE_WORDS.isdisjoint(words_of(name)[-1:])


def _sets_state(option: Option) -> bool:
    is_choice = option.is_enumerated and option.value is not None
    return is_choice and _names_state(name_at(option.part.path))
