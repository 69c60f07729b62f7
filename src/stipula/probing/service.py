"""Probes a whole service, one phase after the other."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from stipula.connections.errors import ServerError
from stipula.connections.server import Server
from stipula.contract.http import UNKNOWN_METHOD, Content, Operation, operations_of
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.probing.addressing import Root, find_root, served_elsewhere
from stipula.probing.calling import Caller
from stipula.probing.credentials import CredentialCheck, credential_names
from stipula.probing.faults import Fault, FaultLog
from stipula.probing.following import Follower
from stipula.probing.lifecycle import Lifecycle
from stipula.probing.operation import OperationProbe
from stipula.probing.plans import RequestPlan, writable_contents
from stipula.probing.records import Record
from stipula.probing.resources import Collection
from stipula.probing.retracing import find_spoiling_record
from stipula.probing.selection import Selection
from stipula.probing.sending import OnExchange, Sender
from stipula.probing.states import StateWalk
from stipula.probing.trials import Tally
from stipula.probing.verbs import method_of, segments_of
from stipula.schema.values.solving import ValueFinder
from stipula.secrets.names import is_secret_parameter
from stipula.validating.messages import MessageChecker, list_implied_statuses


@dataclass(frozen=True)
class ProbeSettings:
    confirm: bool = False
    """Whether it may create records, and change and delete those."""
    seed: int = 0
    fail_fast: bool = False
    selection: Selection = field(default_factory=Selection)


@dataclass
class Findings:
    """What a probe has learnt so far."""

    tallies: dict[Operation, Tally]
    faults: list[Fault] = field(default_factory=list)
    left_behind: list[Record] = field(default_factory=list)
    """The records that it created and could not delete."""
    notes: list[str] = field(default_factory=list)
    """Sentences about what was left unjudged."""
    error: ServerError | None = None
    """What ended it early."""


def probed_operations(contract: Contract) -> list[Operation]:
    """List the operations that a client can call, which leaves out webhooks and callbacks."""
    operations = operations_of(contract)
    return [one for one in operations if one.kind is OPERATION and one.method != UNKNOWN_METHOD]


class ServiceProbe:
    """Tests the service at a URL against a contract. Call `run` once, and then read `findings`.

    If `run` is cancelled, it still deletes what it has created, and `findings` has the rest.
    """

    def __init__(
        self,
        contract: Contract,
        server: Server,
        settings: ProbeSettings,
        *,
        on_exchange: OnExchange | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._operations = probed_operations(contract)
        if not self._operations:
            raise StipulaError("the contract has no HTTP operations")
        self._settings = settings
        self._on_progress = on_progress
        self._credentials = credential_names(self._operations)
        plain_headers = self._plain_headers()
        self.sender = Sender(server, plain_headers=plain_headers, on_exchange=on_exchange)
        self._finder = ValueFinder()
        self._log = FaultLog()
        selected = filter(settings.selection.tests, self._operations)
        self.findings = Findings({operation: Tally() for operation in selected})
        implied = list_implied_statuses(self._operations)
        if implied:
            statuses = ", ".join(map(str, implied))
            self.findings.notes.append(
                f"The contract declares few errors or none, so {statuses} "
                "were not reported as undeclared."
            )
        self._checker = MessageChecker(formats=True, implied_statuses=implied)

    def _plain_headers(self) -> set[str]:
        """Name the declared headers that are no credentials, such as that of a tenant."""
        names = set()
        for operation in self._operations:
            for parameter in operation.parameters.values():
                if parameter.location == "header" and not is_secret_parameter(parameter.name):
                    names.add(parameter.name.lower())
        return names - self._credentials

    async def run(self) -> None:
        caller = None
        try:
            allowed = [one for one in self._operations if not self._settings.selection.forbids(one)]
            root = await find_root(self.sender, allowed)
            plans = await self._make_plans(root)
            caller = Caller(self.sender, plans, self._settings.seed)
            await self._run_phases(caller, root)
        except ServerError as error:
            if not self.sender.has_been_answered:
                raise
            self.findings.error = error
        finally:
            self.findings.faults = self._log.faults
            if caller is not None:
                await self._clean_up(caller)
            await self.sender.close()

    async def _make_plans(self, root: Root) -> dict[Operation, RequestPlan]:
        elsewhere = served_elsewhere(self._operations)
        plans = {}
        for operation in self._operations:
            await asyncio.sleep(0)  # A large contract takes a while, and the run may be cancelled.
            contents = writable_contents(operation)
            obstacle = _find_obstacle(operation, contents)
            if operation in elsewhere:
                obstacle = "the contract places it on another host"
            if self._settings.selection.forbids(operation):
                obstacle = "it is excluded"
            if not obstacle:
                plan = self._make_plan(operation, next(iter(contents), None), root)
                if plan.has_requests():
                    plans[operation] = plan
                else:
                    obstacle = "no request was found that fits its schemas"
            if obstacle and operation in self.findings.tallies:
                self.findings.tallies[operation].remark = obstacle
        return plans

    def _make_plan(self, operation: Operation, content: Content | None, root: Root) -> RequestPlan:
        supplied = self._credentials | {name.lower() for name in self.sender.server.headers}
        return RequestPlan(
            operation,
            content,
            base_path=root.base_of(operation),
            supplied=supplied,
            finder=self._finder,
            seed=self._settings.seed,
        )

    async def _run_phases(self, caller: Caller, root: Root) -> None:
        # Parents come before their children, whose paths are longer.
        plans = sorted(caller.plans.values(), key=lambda plan: len(segments_of(plan.operation)))
        probes = []
        for plan in plans:
            tally = self.findings.tallies.get(plan.operation)
            if tally is not None:
                probes.append(OperationProbe(caller, self._checker, plan, self._log, tally))
                continue
            listed = caller.resources.listed_by(plan.operation)
            if listed is not None and (listed.is_named_in_paths or listed.creator):
                await caller.call(plan)

        # Reading comes first, to learn which records were there before us.
        for probe in probes:
            await probe.survey()
        caller.may_write = self._settings.confirm

        probes.sort(key=lambda probe: _phase_of(probe.plan, caller))
        await _find_ways_to_create(probes, caller)
        for number, probe in enumerate(probes, 1):
            await probe.send_valid_calls()
            for content in writable_contents(probe.plan.operation)[1:]:
                await probe.try_media_type(self._make_plan(probe.plan.operation, content, root))
            self._on_progress(number, 2 * len(probes))
            if self._settings.fail_fast and self._log.faults:
                return
        await self._follow_records(probes, caller)

        # Invalid calls come last, since a value that is wrongly stored spoils later replies.
        credentials = CredentialCheck(caller, self._checker, self._log)
        for probe in probes:
            if probe.is_answered:
                await credentials.run(probe.plan)
        probes.sort(key=lambda probe: not probe.plan.is_safe)
        for number, probe in enumerate(probes, len(probes) + 1):
            await probe.send_invalid_calls()
            self._on_progress(number, 2 * len(probes))
        await self._clean_up(caller)
        for fault in self._log.faults:
            await find_spoiling_record(caller, self._checker, fault)

    async def _follow_records(self, probes: list[OperationProbe], caller: Caller) -> None:
        """Take records through their lives, and cover the operations that only that reaches."""
        follower = Follower(caller, self._checker, self._log)
        subjects = set(map(caller.resources.subject_of, self.findings.tallies))
        waiting = [one for one in caller.resources.collections if one in subjects]
        waiting.sort(key=lambda one: len(one.path))
        while waiting:
            # Some records, such as transfers, can be made only once others have been followed.
            made = {record.collection for record in caller.book.own}
            collection = next((one for one in waiting if one in made), waiting[0])
            waiting.remove(collection)
            await _cover_if_now_possible(probes, caller, collection)
            await Lifecycle(caller, follower, self._log, collection).run()
            routes = await StateWalk(caller, follower, collection).run()
            for probe in probes:
                route = routes.get(probe.plan.operation)
                if route and not probe.is_reached:
                    habits = caller.habits[probe.plan.operation]
                    habits.preparation[collection] = route
                    habits.release_records()
                    await probe.send_valid_calls()

    async def _clean_up(self, caller: Caller) -> None:
        """Delete our records, the latest first, since those may depend on earlier ones."""
        with suppress(ServerError):
            for record in reversed(list(caller.book.own)):
                deletion = await caller.delete(record)
                if deletion is not None and deletion.status == HTTPStatus.NOT_FOUND:
                    record.is_deleted = True
        self.findings.left_behind = [record for record in caller.book.own if _is_left(record)]


async def _find_ways_to_create(probes: list[OperationProbe], caller: Caller) -> None:
    """A creator may need the records of a later one, so each that fails gets a second turn."""
    creators = [one for one in probes if caller.resources.adds_records(one.plan.operation)]
    for probe in creators:
        await probe.find_way_in()
    for position, probe in enumerate(creators):
        if not probe.is_reached and any(later.is_reached for later in creators[position:]):
            await probe.find_way_in()


async def _cover_if_now_possible(
    probes: list[OperationProbe], caller: Caller, collection: Collection
) -> None:
    """Give a second turn to the operations on records that could not be made at first."""
    for creator in probes:
        is_late = bool(caller.habits[creator.plan.operation].preparation)
        if creator.plan.operation is collection.creator and is_late:
            for probe in probes:
                subject = caller.resources.subject_of(probe.plan.operation)
                if subject is collection and not probe.is_reached:
                    await probe.send_valid_calls()


def _is_left(record: Record) -> bool:
    """Tell whether a record is still there. One whose path leads through a deleted one is not."""
    return record.is_alive or (not record.is_deleted and "{}" not in record.collection.path)


def _find_obstacle(operation: Operation, contents: list[Content]) -> str:
    """Say why an operation cannot be probed, if it cannot."""
    if operation.method in ("TRACE", "CONNECT"):
        return f"{operation.method} is never sent"
    if operation.body and operation.body.required and operation.body.content and not contents:
        return f"no body can be written as {' or '.join(operation.body.content)}"
    return ""


def _phase_of(plan: RequestPlan, caller: Caller) -> int:
    """Order the operations: those that create, read, change, and delete."""
    if caller.resources.adds_records(plan.operation):
        return 0
    if plan.is_safe:
        return 1
    if method_of(plan.operation) != "DELETE":
        return 2
    return 3
