"""Limits what a server's configuration may use of the machine that connects to it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from stipula.errors import StipulaError
from stipula.secrets.settings import VARIABLE


@dataclass(frozen=True, eq=False)
class HostContext:
    """The variables that `${NAME}` may name, and the environment and folder that children get.

    A configuration means "run this command" or "send this variable there". Its author is trusted
    with the whole process only under `of_process`.
    """

    variables: Mapping[str, str] = field(repr=False)
    inherited: Mapping[str, str] = field(repr=False)
    folder: Path | None = None

    @classmethod
    def of_process(cls) -> Self:
        """Give a configuration every variable of this process."""
        return cls(os.environ, os.environ)

    @classmethod
    def minimal(cls, variables: Mapping[str, str], folder: Path | None = None) -> Self:
        """Give children what the MCP SDK gives them: little more than `PATH` and `HOME`."""
        from mcp.client.stdio import get_default_environment

        return cls(variables, get_default_environment(), folder)

    def expand(self, template: str) -> str:
        """Return `template` with each `${NAME}` replaced by that variable."""

        def look_up(reference: re.Match[str]) -> str:
            if reference[1] not in self.variables:
                raise StipulaError(f"the environment variable {reference[1]} is not set")
            return self.variables[reference[1]]

        return VARIABLE.sub(look_up, template)
