"""The errors that Stipula raises on purpose. The command line turns each into exit status 2."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A place in a file, in the form that messages show: `FILE:LINE:COLUMN (at POINTER)`."""

    file: str
    line: int | None = None
    column: int | None = None
    pointer: str = ""

    def __str__(self) -> str:
        spot = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{spot} (at {self.pointer})" if self.pointer else spot


class StipulaError(Exception):
    """The work could not be done. The message says why, and what to do where that is known."""


class InputError(StipulaError):
    """A user's file is at fault."""

    def __init__(self, location: Location, reason: str) -> None:
        super().__init__(location, reason)
        self.location = location
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.location}: {self.reason}"


class MissingExtraError(StipulaError):
    """An optional dependency is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)
        self.feature = feature
        self.extra = extra

    def __str__(self) -> str:
        return (
            f"{self.feature} needs the '{self.extra}' extra: "
            f"run pip install '.[{self.extra}]' in a clone of Stipula"
        )
