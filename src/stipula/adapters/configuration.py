"""Checks an adapter's own table of the project's configuration."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from stipula.errors import InputError
from stipula.project.config import Project


class Table(BaseModel):
    """The base of a table's model. It refuses unknown keys, and converts no value."""

    model_config = ConfigDict(extra="forbid", strict=True)


_Table = TypeVar("_Table", bound=Table)


def check_table(kind: type[_Table], table: object, project: Project, *keys: str) -> _Table:
    """Validate the table at `keys`, or raise an `InputError` with the fault's file and line."""
    if not isinstance(table, dict):
        raise InputError(project.place(*keys), "this must be a table")
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and is the more useful of the two to name.
        problems = error.errors()
        unknown_keys = [problem for problem in problems if problem["type"] == "extra_forbidden"]
        if unknown_keys:
            key = str(unknown_keys[0]["loc"][0])
            reason = f"unknown key; the keys here are {', '.join(kind.model_fields)}"
        else:
            key = str(problems[0]["loc"][0])
            reason = problems[0]["msg"].removeprefix("Value error, ")
        raise InputError(project.place(*keys, key), f"{key}: {reason}") from error
