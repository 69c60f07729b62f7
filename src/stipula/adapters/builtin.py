"""Puts the built-in tools together into the server that `stipula serve` runs."""

from importlib.metadata import version
from pathlib import Path

from stipula.adapters import gpu, inference, perf
from stipula.adapters.serve import ToolServer


def server(folder: Path) -> ToolServer:
    """Return a server of all built-in tools, for the project in which `folder` lies."""
    toolsets = [inference.toolset(folder), perf.toolset(folder), gpu.toolset(folder)]
    return ToolServer("stipula", *toolsets, version=version("stipula"))
