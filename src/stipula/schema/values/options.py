"""The parts of a value, and the options that each part has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer
from stipula.schema.traversal import Path
from stipula.schema.values.paths import with_part, without_part

EXAMPLE = "is the document's example"


class Strain(Enum):
    """How much a valid value asks of a server, which decides what a refusal of it means."""

    ORDINARY = "ordinary"
    """A plausible value, which any other would serve as well."""
    STATED = "stated"
    """The schema names it: a bound, an enum value, an example, null or absence."""
    UNUSUAL = "unusual"
    """The schema allows it without naming it, and real users send it."""
    HARSH = "harsh"
    """A sound server may refuse it, but must not fail on it."""
    HUGE = "huge"
    """As a count or a duration, it may also keep a sound server busy."""


@dataclass(eq=False)
class Part:
    """One place in a value, such as a property of one variant of a union."""

    path: Path
    roots: Sequence[JsonValue]
    """The subschemas that apply to it."""
    holder: "Option | None" = None
    """The option of the enclosing part in which this one exists."""
    is_optional: bool = False
    is_listed: bool = False
    """Whether an `enum` or a `const` lists its values."""
    options: list["Option"] = field(default_factory=list)
    """The valid ones. A value takes the first unless it is told otherwise."""

    @property
    def pointer(self) -> str:
        return to_pointer(self.path)


@dataclass(eq=False)
class Option:
    """One thing that a part can be: a value, or absent."""

    part: Part
    value: JsonValue
    label: str
    """Completes a sentence about the part: "is at its maximum"."""
    strain: Strain = Strain.STATED
    is_absent: bool = False
    like: "Option | None" = None
    """The plain option of which this is an edge."""
    is_paired: bool = True
    """Whether it is a choice of its own, and not just a stand-in for `like`."""
    keyword: str = ""
    """For a near miss, the constraint that it breaks."""

    @property
    def choice(self) -> "Option":
        """The option that it counts as, when pairs of choices are covered."""
        if self.is_paired or self.like is None:
            return self
        return self.like

    @property
    def is_null_for_absent(self) -> bool:
        """Whether it is a null for an optional part, which many servers read as absence."""
        return self.value is None and self.part.is_optional and not self.is_absent

    @property
    def is_enumerated(self) -> bool:
        """Whether it is one of a few values that can be listed, as of an enum or a boolean."""
        return self.part.is_listed or isinstance(self.value, bool)

    @property
    def is_example(self) -> bool:
        return self.label == EXAMPLE

    def lineage(self) -> list["Option"]:
        """List this option after those that must be taken for its part to exist."""
        options = [self]
        while options[-1].part.holder is not None:
            options.append(options[-1].part.holder)
        return options[::-1]


Row = dict[Part, Option]
"""The option that each part takes in one value."""


def row_of(options: Iterable[Option]) -> Row:
    """Take these options, and those that they need. Of two for one part, the later one wins."""
    row = {}
    for option in options:
        for step in option.lineage():
            row[step.part] = step
    return row


def agrees_with(row: Row, option: Option) -> bool:
    """Tell whether one value can take the option as well as those of the row."""
    return all(row.get(step.part, step) is step for step in option.lineage())


def build_value(options: Iterable[Option]) -> JsonValue:
    """Give the smallest plausible value that takes these options. There must be at least one."""
    outermost_first = sorted(row_of(options).values(), key=lambda option: len(option.part.path))
    value: JsonValue = None
    for option in outermost_first:
        if option.is_absent:
            value = without_part(value, option.part.path)
        else:
            value = with_part(value, option.part.path, option.value)
    return value
