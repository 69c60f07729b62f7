"""Builds values for a schema. The solver checks each of them, and supplies the hard ones.

`PlausibleValues` gives one value that looks like real data. `space.ValueSpace` gives the values
that cover a schema and those that just fail, and `pairs.PairCover` packs them into few calls.
"""

from typing import TYPE_CHECKING

from stipula import lazy

# The helpers in `paths` are used where the solver is not, so it loads only when it is needed.
if TYPE_CHECKING:
    from stipula.schema.values.plausible import PlausibleValues
    from stipula.schema.values.solving import NoValueError, is_unsatisfiable
else:
    __getattr__ = lazy.exports(
        __name__,
        {"plausible": ["PlausibleValues"], "solving": ["NoValueError", "is_unsatisfiable"]},
    )

__all__ = ["NoValueError", "PlausibleValues", "is_unsatisfiable"]
