"""Follows GPUs over time: changes of class, and work that was not expected."""

from stipula.adapters.gpu.watch.tracker import Rules
from stipula.adapters.gpu.watch.view import watch

__all__ = ["Rules", "watch"]
