"""Tests of what MCP servers and HTTP services do, on the types of the `workbench` contract."""

from stipula.adapters.workbench.comparison import compare_runs, has_failed
from stipula.adapters.workbench.engine import Workbench
from stipula.adapters.workbench.probes import ProbeTarget, run_probe
from stipula.adapters.workbench.reports import render_run
from stipula.adapters.workbench.stored import load_run, save_run
from stipula.adapters.workbench.suite import Suite, load_suite
from stipula.adapters.workbench.tool_probes import probe_suite

__all__ = [
    "ProbeTarget",
    "Suite",
    "Workbench",
    "compare_runs",
    "has_failed",
    "load_run",
    "load_suite",
    "probe_suite",
    "render_run",
    "run_probe",
    "save_run",
]
