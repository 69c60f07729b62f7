"""Checking an adapter's own table of the project's configuration."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from stipula.errors import InputError
from stipula.project.config import Project


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


_Table = TypeVar("_Table", bound=Table)


def check_table(kind: type[_Table], table: object, project: Project, *keys: str) -> _Table:
    """The table that lies at `keys`. A fault is an `InputError` with its file and line."""
    if not isinstance(table, dict):
        raise InputError(project.place(*keys), "this must be a table")
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        # A misspelt key also leaves one missing, and is the more useful of the two to name.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key = str(problem["loc"][0])
        reason = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            reason = f"unknown key; the keys here are {', '.join(kind.model_fields)}"
        raise InputError(project.place(*keys, key), f"{key}: {reason}") from error
