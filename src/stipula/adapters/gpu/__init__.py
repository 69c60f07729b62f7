"""Tells what a GPU is doing from its processes and telemetry, behind the tools of WorkloadTruth."""

from typing import TYPE_CHECKING

from stipula import lazy

__all__ = ["classify_workload", "run_benchmark", "toolset", "verify_audit_log"]

if TYPE_CHECKING:
    from stipula.adapters.gpu.tools import (
        classify_workload,
        run_benchmark,
        toolset,
        verify_audit_log,
    )
else:
    __getattr__ = lazy.exports(__name__, {"tools": __all__})
