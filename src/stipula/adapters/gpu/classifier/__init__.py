"""From readings to a workload: fixed rules for idle, and a fitted score for the rest."""

from stipula.adapters.gpu.classifier.decision import Verdict, classify, decide
from stipula.adapters.gpu.classifier.evidence import gather
from stipula.adapters.gpu.classifier.parameters import Parameters, configured_parameters

__all__ = ["Parameters", "Verdict", "classify", "configured_parameters", "decide", "gather"]
