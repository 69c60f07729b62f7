"""Linux perf collections that are planned first, and bound to one process."""

from stipula.adapters.perf.tools import toolset

__all__ = ["toolset"]
