"""Supervised children: nothing that they start outlives them, or us."""

from stipula.adapters.processes.command import Command, Finished, StartError, inherited
from stipula.adapters.processes.supervisor import Child, run, supervise

__all__ = ["Child", "Command", "Finished", "StartError", "inherited", "run", "supervise"]
