"""What a team has decided about how its contract is judged."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field

from stipula.compare.report import Verdict
from stipula.contract.model import Direction

BOTH: tuple[Direction, ...] = ("input", "output")


@dataclass(frozen=True)
class Policy:
    direction: str | None = None
    """`input`, `output` or `both`, for value subjects that `inputs` and `outputs` do not name."""
    strict: bool = False
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    rules: Mapping[str, Verdict] = field(default_factory=dict)
    subjects: tuple[str, ...] = ()
    """Compare only these."""
    formats: str = "annotate"
    """With `assert`, a `format` that can be checked is a constraint."""
    today: datetime.date = field(default_factory=datetime.date.today)
    """From its sunset on, a deprecated operation may be removed."""
