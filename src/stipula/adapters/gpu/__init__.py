"""Tells what a GPU is doing from its telemetry, behind the tools of WorkloadTruth."""

from typing import TYPE_CHECKING

from stipula import lazy

if TYPE_CHECKING:
    from stipula.adapters.gpu.functions import classify_workload, run_benchmark, verify_audit_log
    from stipula.adapters.gpu.tools import toolset
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "functions": ["classify_workload", "run_benchmark", "verify_audit_log"],
            "tools": ["toolset"],
        },
    )

__all__ = ["classify_workload", "run_benchmark", "toolset", "verify_audit_log"]
