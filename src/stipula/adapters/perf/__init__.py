"""Collects profiles with Linux perf. Each is planned first, and is bound to one process."""

from stipula.adapters.perf.tools import toolset

__all__ = ["toolset"]
