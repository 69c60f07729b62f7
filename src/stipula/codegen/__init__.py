"""From a contract to pydantic models that accept exactly what its schemas accept."""

from stipula.codegen.generation import Formats, contract_files, generate, root_files
from stipula.codegen.validation import check_files

__all__ = ["Formats", "check_files", "contract_files", "generate", "root_files"]
