"""From a contract to pydantic models that accept exactly what its schemas accept."""

from typing import TYPE_CHECKING

from stipula import lazy

if TYPE_CHECKING:
    from stipula.codegen.generation import Formats, contract_files, generate, root_files
    from stipula.codegen.validation import check_files
else:
    __getattr__ = lazy.exports(
        __name__,
        {
            "generation": ["Formats", "contract_files", "generate", "root_files"],
            "validation": ["check_files"],
        },
    )

__all__ = ["Formats", "check_files", "contract_files", "generate", "root_files"]
