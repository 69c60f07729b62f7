"""One call and its answer, as a recording holds it."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from stipula.documents.pointers import Json

Exchange = dict[str, Json]
"""A `subject`, its `input` and perhaps its `output`. Left as parsed: there may be millions."""

FORMAT = 1
MASK = "<masked>"


def new_exchange(subject: str, sent: Json) -> Exchange:
    time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"format": FORMAT, "time": time, "subject": subject, "input": sent}


def is_masked(value: Json) -> bool:
    """Whether any part of the value was left out of its recording."""
    return any(MASK in text for text in strings_in(value))


def strings_in(value: Json) -> Iterator[str]:
    pending = [value]
    for part in pending:
        if isinstance(part, str):
            yield part
        elif isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part


def map_strings(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {key: map_strings(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [map_strings(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
