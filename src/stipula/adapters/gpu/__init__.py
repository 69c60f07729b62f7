"""Tells what a GPU is doing from its telemetry, behind the tools of WorkloadTruth."""

from stipula.adapters.gpu.functions import classify_workload, run_benchmark, verify_audit_log
from stipula.adapters.gpu.tools import toolset

__all__ = ["classify_workload", "run_benchmark", "toolset", "verify_audit_log"]
