"""Turns a request into a plan. Execution drafts it again, and goes on only if nothing differs."""

import os
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
import anyio.from_thread

from stipula.adapters.perf import container
from stipula.adapters.perf.attachment import try_to_attach
from stipula.adapters.perf.invocation import Invocation, KernelRefusalError
from stipula.adapters.perf.modes import HARDWARE_EVENTS, MAX_TRACE_BYTES, MODES, SOFTWARE_EVENTS
from stipula.adapters.perf.policy import CollectionPolicy
from stipula.adapters.perf.privileges import Privileges
from stipula.adapters.perf.program import INSTALL_ADVICE, Perf
from stipula.adapters.perf.target import Target, hold
from stipula.adapters.perf.workspace import PerfProject
from stipula.adapters.serve import ToolError
from stipula.documents.json_types import JsonObject
from stipula_models.perf import PlanAutomaticCollectionInput as Request
from stipula_models.perf import PlanAutomaticCollectionOutput as CollectionPlan

MAX_EVENTS = 64
NOT_BINDING = {"plan_id", "expires_at", "warnings", "required_privilege"}


@dataclass(frozen=True)
class UnissuedPlan:
    """A plan that is not stored yet."""

    plan: CollectionPlan
    """This lacks only `expires_at`, which the store sets."""
    denials: list[str]
    body: JsonObject
    """This holds all that the plan depends on."""


def issue(workspace: PerfProject, request: Request) -> CollectionPlan:
    """Make a plan and store it. A denied one is stored too, so that executing it says why not."""
    if request.pid == os.getpid():
        # Sampled stacks are copies of memory, and ours holds other callers' tokens.
        raise ToolError("INVALID_ARGUMENTS", f"PID {request.pid} is this server itself.")
    # The id is the right to execute, so it is random and not a digest that could be worked out.
    plan_id = f"plan-{secrets.token_hex(10)}"
    with hold(request.pid) as target:
        drafted = draft(workspace, plan_id, request, target)
        if workspace.perf and not drafted.denials:
            anyio.from_thread.run(_try_out, workspace.perf, drafted.plan, target)
        target.outlast_start_tick()
    stored = workspace.plans.issue(
        drafted.body,
        arguments=drafted.body["request"],
        ttl_seconds=workspace.policy.plan_ttl_seconds,
        token=plan_id,
    )
    return drafted.plan.model_copy(update={"expires_at": stored.expires_at.isoformat()})


async def _try_out(perf: Perf, plan: CollectionPlan, target: Target) -> None:
    """Try the plan's command, and note in the plan what it meets. Kernels differ in that."""
    reach = MODES[plan.mode].reach
    plan.required_privilege = "none"
    try:
        invocation = await Invocation.prepare(perf, plan)
        with TemporaryDirectory() as folder:
            arguments = invocation.build_arguments(Path(folder, MODES[plan.mode].file_name))
            failed_attempt = await try_to_attach(perf, arguments, target)
            if failed_attempt is not None:
                raise invocation.explain_failure(failed_attempt)
    except ToolError as error:
        if isinstance(error, KernelRefusalError):
            plan.required_privilege = Privileges.read_own().find_missing_after_refusal(
                reach, plan.target_uid
            )
        failed = " ".join(["A trial of this plan failed.", error.message, *error.remediation])
        plan.warnings = [*plan.warnings, failed]


def draft(workspace: PerfProject, plan_id: str, request: Request, target: Target) -> UnissuedPlan:
    """Work out the plan for a request, and the policy's objections to it, without running perf."""
    policy = workspace.policy
    perf = workspace.perf
    identity = target.read_identity()
    uid = target.read_uid()
    privilege = Privileges.read_own().find_missing(MODES[request.mode].reach, uid)
    plan = CollectionPlan.model_validate(
        {
            "plan_id": plan_id,
            "mode": request.mode,
            "target_type": "pid",
            "target_pid": target.pid,
            "target_uid": uid,
            "target_start_time_ticks": max(1, identity.start_ticks),
            "backend": "direct",
            "duration_seconds": request.duration_seconds,
            "expires_at": "",
            "policy_status": "allowed",
            "required_privilege": privilege,
            **_make_mode_terms(request, policy),
            **_make_runtime_terms(target, policy),
        }
    )
    denials = list(policy.list_denials(plan))
    if denials:
        plan.policy_status = "denied"
    plan.warnings = [*denials, *plan.warnings, *_list_cautions(request, plan, perf)]
    body = {
        **plan.model_dump(mode="json", exclude=NOT_BINDING),
        "request": request.model_dump(mode="json", exclude_unset=True),
        "process": asdict(identity),
        "executable": perf and perf.fingerprint(),
    }
    return UnissuedPlan(plan, denials, body)


def _make_mode_terms(request: Request, policy: CollectionPolicy) -> JsonObject:
    """Return the fields of a plan that depend on its mode: its events and their fallbacks."""
    if MODES[request.mode].traces:
        return {
            "max_output_bytes": min(request.max_output_bytes, MAX_TRACE_BYTES),
            "requested_event_source": "software_only",
        }
    is_software = request.event_source == "software_only"
    may_fall_back = request.event_source == "auto" and policy.allow_software_fallback
    terms: JsonObject = {
        "max_output_bytes": request.max_output_bytes,
        "requested_event_source": request.event_source,
        "fallback_allowed": may_fall_back,
    }
    if request.mode == "stat":
        if is_software:
            terms["events"] = list(SOFTWARE_EVENTS)
        else:
            terms["events"] = _check_hardware_events(request.events)
        terms["fallback_events"] = list(SOFTWARE_EVENTS) if may_fall_back else []
        return terms

    terms["frequency_hz"] = request.frequency_hz
    terms["call_graph"] = request.call_graph
    terms["record_event"] = "cpu-clock" if is_software else "cycles"
    terms["fallback_record_event"] = "cpu-clock" if may_fall_back else None
    return terms


def _check_hardware_events(events: list[str]) -> list[str]:
    if not 1 <= len(events) <= MAX_EVENTS or not set(events) <= set(HARDWARE_EVENTS):
        raise ToolError(
            "INVALID_ARGUMENTS",
            f"events must be 1 to {MAX_EVENTS} of {', '.join(HARDWARE_EVENTS)}.",
            remediation=[
                f"To count {', '.join(SOFTWARE_EVENTS)}, set event_source to software_only."
            ],
        )
    return list(dict.fromkeys(events))


def _make_runtime_terms(target: Target, policy: CollectionPolicy) -> JsonObject:
    if not container.is_contained(target):
        return {}
    try:
        binding = container.bind(target, policy.allow_other_uids)
    except OSError as error:
        warning = f"The plan is bound to the process, but its container cannot be read: {error}."
        return {"target_runtime": "docker", "warnings": [warning]}
    return {"target_runtime": "docker", "container_target": binding.model_dump(mode="json")}


def _list_cautions(request: Request, plan: CollectionPlan, perf: Perf | None) -> Iterator[str]:
    if perf is None:
        yield f"perf was not found. {INSTALL_ADVICE}"
    if plan.max_output_bytes < request.max_output_bytes:
        yield f"Mode {plan.mode} stops at {plan.max_output_bytes} bytes."
    if plan.requested_event_source == "auto" and not plan.fallback_allowed:
        yield "Hardware events are needed, since allow_software_fallback is off under [perf]."
