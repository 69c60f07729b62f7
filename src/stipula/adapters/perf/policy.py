"""Reads the project's `[perf]` table, which says what may be collected."""

import os
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, field_validator

from stipula.adapters.configuration import Table, check_table
from stipula.adapters.perf.modes import MAX_TRACE_SECONDS, MODES
from stipula.project.config import Project
from stipula_models.perf import PlanAutomaticCollectionOutput as CollectionPlan


class CollectionPolicy(Table):
    """The `[perf]` table. Its defaults allow nothing until `enabled` is set."""

    enabled: bool = False
    allowed_modes: list[str] = Field(default=["record", "stat"])
    allow_other_uids: bool = False
    allow_software_fallback: bool = True
    max_duration_seconds: Annotated[float, Field(gt=0, le=86400)] = 30
    max_frequency_hz: Annotated[int, Field(ge=1, le=10000)] = 99
    max_output_bytes: Annotated[int, Field(gt=0)] = 256 * 2**20
    plan_ttl_seconds: Annotated[int, Field(ge=1, le=3600)] = 120
    executable: Annotated[str, Field(min_length=1)] = "perf"

    @field_validator("allowed_modes")
    @classmethod
    def _check_modes(cls, modes: list[str]) -> list[str]:
        for mode in modes:
            if mode not in MODES:
                raise ValueError(f"{mode!r} is not one of {', '.join(MODES)}")
        return modes

    def list_denials(self, plan: CollectionPlan) -> Iterator[str]:
        """Yield each reason to deny a plan, with what to change."""
        if not self.enabled:
            yield "Collection is off. Set enabled = true under [perf] in stipula.toml."
        if plan.mode not in self.allowed_modes:
            yield f'The mode is not allowed. Add "{plan.mode}" to allowed_modes under [perf].'
        if plan.target_uid != os.geteuid() and not self.allow_other_uids:
            yield (
                f"The target runs as UID {plan.target_uid}, and the server as {os.geteuid()}. "
                "Set allow_other_uids = true under [perf]."
            )
        if plan.duration_seconds > self.max_duration_seconds:
            yield self._describe_excess("duration_seconds", "max_duration_seconds")
        if (plan.frequency_hz or 0) > self.max_frequency_hz:
            yield self._describe_excess("frequency_hz", "max_frequency_hz")
        if plan.max_output_bytes > self.max_output_bytes:
            yield self._describe_excess("max_output_bytes", "max_output_bytes")
        if MODES[plan.mode].traces and plan.duration_seconds > MAX_TRACE_SECONDS:
            yield f"Mode {plan.mode} needs a duration_seconds of {MAX_TRACE_SECONDS} or less."

    def _describe_excess(self, argument: str, setting: str) -> str:
        return (
            f"{argument} is above the limit of {getattr(self, setting)}. "
            f"Ask for less, or raise {setting} under [perf]."
        )


def read_policy(project: Project | None) -> CollectionPolicy:
    if project is None:
        return CollectionPolicy()
    return check_table(CollectionPolicy, dict(project.table("perf")), project, "perf")
