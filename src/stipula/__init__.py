"""Schema-first contracts for MCP tools and JSON APIs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stipula.codegen import generate
    from stipula.compare import Change, Finding, Report, diff
    from stipula.contract import Contract, load
    from stipula.errors import StipulaError

__all__ = ["Change", "Contract", "Finding", "Report", "StipulaError", "diff", "generate", "load"]

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Change": "compare",
    "Contract": "contract",
    "Finding": "compare",
    "Report": "compare",
    "StipulaError": "errors",
    "diff": "compare",
    "generate": "codegen",
    "load": "contract",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'stipula' has no attribute {name!r}")
        return getattr(import_module(f"stipula.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
