"""The words and phrases that findings share."""

import json
import re
from collections.abc import Callable, Iterable
from enum import Enum

from stipula.contract.model import Direction
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer

_LONGEST_VALUE = 80
_MOST_LISTED = 6
_WHOLE_VALUE = "the value"
_write_json = json.JSONEncoder(ensure_ascii=False).encode


class Wildcard(Enum):
    """A step to any item of an array, or to any member of a map."""

    ITEM = "[]"
    KEY = ".*"


Step = str | int | Wildcard
"""One step into a value: a property's name, an index or a wildcard."""

Sentence = Callable[[str], str]
"""A sentence about a part of a value. It takes the part's name, which is known only later."""

SAFE_RULE = {"input": "input-widened", "output": "output-narrowed"}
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
    """Write steps as a JSON Pointer, with `*` for a wildcard."""
    tokens: list[str | int] = []
    for step in steps:
        if isinstance(step, Wildcard):
            tokens.append("*")
        else:
            tokens.append(step)
    return to_pointer(tokens)


def name_of(steps: Iterable[Step]) -> str:
    """Write steps as people do, such as `result.items[].id`."""
    name = ""
    for step in steps:
        if isinstance(step, str):
            name += f".{step}"
        elif isinstance(step, int):
            name += f"[{step}]"
        else:
            name += step.value
    if not name:
        return _WHOLE_VALUE
    if name.startswith(("[", ".*")):
        return f"value{name}"
    return name.removeprefix(".") or '""'


def capitalise(name: str) -> str:
    """Prepare a name for the start of a sentence. A property's name keeps its case."""
    if name.startswith(_WHOLE_VALUE):
        return f"T{name[1:]}"
    return name


def rename(message: str, old_name: str, new_name: str) -> str:
    """Let a sentence call the same value by another name."""
    if message.startswith(f"{capitalise(old_name)} "):
        return capitalise(new_name) + message[len(old_name) :]
    whole_word = rf"(?<= ){re.escape(old_name)}(?=[ ,.])"
    return re.sub(whole_word, lambda _: new_name, message, count=1)


def quote(value: JsonValue) -> str:
    """Write a value as JSON, cut short if it is long."""
    text = _write_json(value)
    if len(text) > _LONGEST_VALUE:
        return f"{text[: _LONGEST_VALUE - 1]}…"
    return text


def join_words(words: Iterable[str], conjunction: str = "or", most: int = _MOST_LISTED) -> str:
    """Write a list such as "a, b or c". A long one ends in "4 more"."""
    words = list(words)
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def join_values(values: Iterable[JsonValue]) -> str:
    return join_words(quote(value) for value in values)


def fill(template: str, words: str) -> Sentence:
    """Make a sentence from a template with two gaps: the name opens it, and `words` follow."""
    return lambda name: template.format(capitalise(name), words)


def end_with(opening: Sentence, ending: str) -> Sentence:
    return lambda name: opening(name) + ending


def describe_change(noun: str, old: str | None, new: str | None) -> Sentence:
    """Say, without a full stop, that a constraint came, went or changed.

    None stands for no constraint, and an empty string for one that is too large to quote.
    """
    if new is None:
        quoted = ""
        if old:
            quoted = f", {old},"
        return lambda name: f"The {noun} of {name}{quoted} was removed"
    if old is None:
        gained = f"a {noun}"
        if noun[0] in "aeio":
            gained = f"an {noun}"
        if new:
            gained += f" of {new}"
        return lambda name: f"{capitalise(name)} now has {gained}"
    if old and new:
        return lambda name: f"The {noun} of {name} changed from {old} to {new}"
    return lambda name: f"The {noun} of {name} changed"


def describe_state(is_now: bool) -> str:
    """Return "now" or "no longer", for a flag that was set or cleared."""
    if is_now:
        return "now"
    return "no longer"


def describe_masked_break(sentence: Sentence, direction: Direction) -> Sentence:
    """Reword a break that no validator sees, because another variant of a union overlaps."""

    def reworded(name: str) -> str:
        fact = sentence(name).replace(CONSEQUENCE[direction], ".")
        fact = fact.replace(", which old clients reject", "")
        return f"{fact} A validator does not notice, since variants overlap."

    return reworded


def describe_doubt(name: str, reason: str) -> str:
    return f"The change to {name} is neither proved safe nor shown to break: {reason}."
