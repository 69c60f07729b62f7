"""Inference benchmarks that run only as planned and reviewed."""

from stipula.adapters.inference.tools import toolset

__all__ = ["toolset"]
