"""From a contract to pydantic models that accept exactly what its schemas accept."""

from stipula.codegen.generation import Formats, contract_files, generate, root_files

__all__ = ["Formats", "contract_files", "generate", "root_files"]
