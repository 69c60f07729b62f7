"""The problems that real clients will have with a contract."""

from stipula.lint.clients import CLIENTS
from stipula.lint.linting import Problem, lint
from stipula.lint.rules import RULES

__all__ = ["CLIENTS", "RULES", "Problem", "lint"]
