"""JSON Schema itself: drafts, references, validators, proofs and values."""

from stipula.schema.linked import Schema, definition_name, reference_to, referenced_names
from stipula.schema.linker import link
from stipula.schema.traversal import descendants, map_subschemas, subschemas

__all__ = [
    "Schema",
    "definition_name",
    "descendants",
    "link",
    "map_subschemas",
    "reference_to",
    "referenced_names",
    "subschemas",
]
