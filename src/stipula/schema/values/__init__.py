"""Builds values for a schema. The solver checks each of them, and supplies the hard ones.

`PlausibleValues` gives one value that looks like real data. `space.ValueSpace` gives the values
that cover a schema and those that just fail, and `pairs.PairCover` packs them into few calls.
"""

from stipula.schema.values.plausible import PlausibleValues
from stipula.schema.values.solving import NoValueError, is_unsatisfiable

__all__ = ["NoValueError", "PlausibleValues", "is_unsatisfiable"]
