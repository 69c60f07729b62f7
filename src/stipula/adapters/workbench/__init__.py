"""Tests of what MCP servers and HTTP services do, on the types of the `workbench` contract."""

from typing import TYPE_CHECKING

from stipula import lazy
from stipula.adapters.workbench.comparison import compare_runs, has_failed
from stipula.adapters.workbench.engine import Workbench
from stipula.adapters.workbench.reports import render_run
from stipula.adapters.workbench.stored import load_run, save_run
from stipula.adapters.workbench.suite import Suite, load_suite

# Probes load the solver, which a suite does not need.
if TYPE_CHECKING:
    from stipula.adapters.workbench.probe_targets import ProbeTarget
    from stipula.adapters.workbench.probes import run_probe
    from stipula.adapters.workbench.tool_probes import probe_suite
else:
    __getattr__ = lazy.exports(
        __name__,
        {"probe_targets": ["ProbeTarget"], "probes": ["run_probe"], "tool_probes": ["probe_suite"]},
    )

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
