"""Runs inference benchmarks, but only as they were planned and reviewed."""

from stipula.adapters.inference.tools import toolset

__all__ = ["toolset"]
