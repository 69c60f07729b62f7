"""Keeps single-use plans: an agent plans, someone reviews, and exactly that plan runs, once."""

from stipula.adapters.plans.plans import Plan, Plans
from stipula.adapters.plans.runs import Run, RunRecord
from stipula.adapters.plans.store import Store

__all__ = ["Plan", "Plans", "Run", "RunRecord", "Store"]
