"""Schema-first contracts for MCP tools and JSON APIs."""

from typing import TYPE_CHECKING

from stipula import lazy
from stipula.errors import StipulaError

if TYPE_CHECKING:
    from stipula.codegen.generation import generate
    from stipula.compare.entry import diff
    from stipula.compare.report import Change, Finding, Report
    from stipula.contract.model import Contract
    from stipula.sources.loading import load
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "codegen.generation": ["generate"],
            "compare.entry": ["diff"],
            "compare.report": ["Change", "Finding", "Report"],
            "contract.model": ["Contract"],
            "sources.loading": ["load"],
        },
    )

__all__ = ["Change", "Contract", "Finding", "Report", "StipulaError", "diff", "generate", "load"]


def __dir__() -> list[str]:
    return __all__
