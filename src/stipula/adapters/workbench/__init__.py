"""Behavioural tests of MCP servers, on the types of the `workbench` contract."""

from stipula.adapters.workbench.comparison import compare_runs, has_failed
from stipula.adapters.workbench.engine import Workbench
from stipula.adapters.workbench.probing import probe_suite
from stipula.adapters.workbench.reports import render_run
from stipula.adapters.workbench.stored import load_run, save_run
from stipula.adapters.workbench.suite import Suite, load_suite

__all__ = [
    "Suite",
    "Workbench",
    "compare_runs",
    "has_failed",
    "load_run",
    "load_suite",
    "probe_suite",
    "render_run",
    "save_run",
]
