"""Our own server: the built-in tools, for the project that a folder lies in."""

from importlib.metadata import version
from pathlib import Path

from stipula.adapters import gpu, inference, perf
from stipula.adapters.serve import ToolServer


def server(folder: Path) -> ToolServer:
    toolsets = (adapter.toolset(folder) for adapter in (inference, perf, gpu))
    return ToolServer("stipula", *toolsets, version=version("stipula"))
