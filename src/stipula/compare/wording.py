"""The words that findings share."""

import json
import re
from collections.abc import Callable, Iterable
from enum import Enum

from stipula.contract.model import Direction
from stipula.documents.pointers import Json, to_pointer

_LONGEST_VALUE = 80
_MOST_LISTED = 6


class Wildcard(Enum):
    """A step to no child in particular."""

    ITEM = "[]"
    KEY = ".*"


Step = str | int | Wildcard

SAFE_RULE = {"input": "input-widened", "output": "output-narrowed"}
BREAKING_WAY = {"input": "narrowed", "output": "widened"}
CONSEQUENCE = {
    "input": ", so some values that callers could send are now rejected.",
    "output": ", so old clients will reject some results.",
}
LOST = {
    "input": "{} no longer accepts {}.",
    "output": "{} may now be {}, which old clients reject.",
}
GAINED = {"input": "{} now also accepts {}.", "output": "{} is never {} any more."}


def location_of(steps: Iterable[Step]) -> str:
    return to_pointer("*" if isinstance(step, Wildcard) else step for step in steps)


def name_of(steps: Iterable[Step]) -> str:
    """`result.items[].id`"""
    words = [
        step.value
        if isinstance(step, Wildcard)
        else f"[{step}]"
        if isinstance(step, int)
        else f".{step}"
        for step in steps
    ]
    name = "".join(words)
    if name.startswith(("[", ".*")):
        return f"value{name}"
    return (name[1:] or '""') if name else "the value"


def opening(name: str) -> str:
    """A name at the start of a sentence. A property keeps its case."""
    return f"T{name[1:]}" if name.startswith("the value") else name


def renamed(message: str, old: str, new: str) -> str:
    """The same sentence about a value that is seen from elsewhere."""
    if message.startswith(f"{opening(old)} "):
        return opening(new) + message[len(old) :]
    return re.sub(rf"(?<= ){re.escape(old)}(?=[ ,.])", lambda _: new, message, count=1)


def shown(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    words = list(words)
    if len(words) > _MOST_LISTED + 1:
        words[_MOST_LISTED:] = [f"{len(words) - _MOST_LISTED} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def any_of(values: Iterable[Json]) -> str:
    return listed(map(shown, values))


def about(template: str, words: str) -> Callable[[str], str]:
    """A sentence that opens with a name yet to be given."""
    return lambda name: template.format(opening(name), words)


def masked(sentence: Callable[[str], str], direction: Direction) -> Callable[[str], str]:
    """For what would be a break, if no other variant of a union overlapped."""

    def fact(name: str) -> str:
        said = sentence(name).replace(CONSEQUENCE[direction], ".")
        return said.replace(", which old clients reject", "")

    return lambda name: f"{fact(name)} A validator does not notice, since variants overlap."


def undecided(name: str, reason: str) -> str:
    return f"The change to {name} is neither proved safe nor shown to break: {reason}."


def whole_break(direction: Direction) -> str:
    return f"The constraints, taken together, changed{CONSEQUENCE[direction]}"


def whole_safe(direction: Direction) -> str:
    if direction == "input":
        return "More values are accepted than before."
    return "Fewer results are possible than before."
