"""Schema-first contracts for MCP tools and JSON APIs."""

from typing import TYPE_CHECKING

from stipula import lazy
from stipula.errors import StipulaError

if TYPE_CHECKING:
    from stipula.codegen import generate
    from stipula.compare import Change, Finding, Report, diff
    from stipula.contract import Contract, load
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "codegen": ["generate"],
            "compare": ["Change", "Finding", "Report", "diff"],
            "contract": ["Contract", "load"],
        },
    )

__all__ = ["Change", "Contract", "Finding", "Report", "StipulaError", "diff", "generate", "load"]


def __dir__() -> list[str]:
    return __all__
