"""Checks the parts of a call, such as its parameters and its body, and says what is wrong."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from pydantic_core import ValidationError

MOST_VIOLATIONS = 20

# These are all that their call has, so a message need not name them.
_SOLE_PARTS = ("input", "output", "value")


class CallViolation(NamedTuple):
    """One reason why a contract refuses a call."""

    part: str
    """The part at fault: `query limit`, `header etag`, `body`, or a tool's `input`."""
    path: tuple[str | int, ...]
    """The place inside that part."""
    code: str
    """The rule that is broken, such as `missing` or `maximum`."""
    message: str

    @property
    def pointer(self) -> str:
        """The path as a JSON Pointer."""
        steps = [str(step).replace("~", "~0").replace("/", "~1") for step in self.path]
        return "".join(f"/{step}" for step in steps)

    @property
    def field(self) -> str:
        """The place as people write it: `limit`, `items.0.sku`, or `body` for all of that."""
        location, _, parameter = self.part.partition(" ")
        steps = [parameter] if parameter else []
        steps += map(str, self.path)
        return ".".join(steps) or location

    def __str__(self) -> str:
        place = self.pointer
        if self.part not in _SOLE_PARTS:
            place = f"{self.part} {place}".strip()
        if not place:
            return self.message
        return f"{place}: {self.message}"


class InvalidCallError(ValueError):
    """A call, or its result, breaks the contract."""

    def __init__(self, violations: list[CallViolation]) -> None:
        self.violations = violations[:MOST_VIOLATIONS]
        super().__init__(self.violations)

    def __str__(self) -> str:
        return "; ".join(map(str, self.violations))


Check = Callable[[Any], Any]
"""Takes a part's value and returns it, typed. It raises `ValidationError` or `InvalidCallError`."""


def check_call(
    values: Mapping[str, Any], checks: Mapping[str, Check], missing: Iterable[str] = ()
) -> dict[str, Any]:
    """Return the checked `values`, or raise `InvalidCallError` with the faults of all parts.

    A part that has no check passes as it is. `missing` names required parts that were not sent.
    """
    violations = [CallViolation(part, (), "missing", "This is required") for part in missing]
    checked: dict[str, Any] = {}
    for part, value in values.items():
        check = checks.get(part)
        if check is None:
            checked[part] = value
            continue
        try:
            checked[part] = check(value)
        except InvalidCallError as error:
            violations += error.violations
        except ValidationError as error:
            violations += violations_of(part, error)
    if violations:
        raise InvalidCallError(violations)
    return checked


def violations_of(part: str, error: ValidationError) -> list[CallViolation]:
    """Restate a model's error, without the rejected values: they may be secrets."""
    problems = error.errors(include_url=False, include_input=False)
    return [CallViolation(part, each["loc"], each["type"], each["msg"]) for each in problems]
