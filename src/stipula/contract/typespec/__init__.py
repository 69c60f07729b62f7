"""TypeSpec as a source: compiled to a bundle, which is kept beside it until the sources change."""

from stipula.contract.typespec.emitted import EMITTED_SUFFIX, emitted_file, read_typespec

__all__ = ["EMITTED_SUFFIX", "emitted_file", "read_typespec"]
