"""Builds values for a schema: plausible ones, ones that cover it, and ones that just fail."""

from stipula.schema.values.plausible import PlausibleValues
from stipula.schema.values.solving import NoValueError, is_unsatisfiable
from stipula.schema.values.space import NearMiss, near_misses, valid_values

__all__ = [
    "NearMiss",
    "NoValueError",
    "PlausibleValues",
    "is_unsatisfiable",
    "near_misses",
    "valid_values",
]
