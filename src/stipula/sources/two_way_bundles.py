"""Reads a bundle in which a definition is written otherwise than it is read.

pydantic models are such: a computed field is only written, and a `Decimal` is read from a number
but written as text. The definition says what is accepted, and its `x-output` what is written.
"""

from dataclasses import replace

from stipula.contract.model import Contract
from stipula.documents.document import Document
from stipula.documents.json_types import JsonValue
from stipula.sources.json_schema import is_bundle, read_bundle
from stipula.sources.source_files import SourceFiles

_OUTPUT = "x-output"


def is_two_way_bundle(data: JsonValue) -> bool:
    if not isinstance(data, dict) or not is_bundle(data) or not isinstance(data.get("$defs"), dict):
        return False
    return any(map(_has_output, data["$defs"].values()))


def read_two_way_bundle(source: SourceFiles) -> Contract:
    accepted = read_bundle(source)
    document = source.document
    outputs = dict(document.data["$defs"])
    for name, schema in outputs.items():
        if _has_output(schema):
            outputs[name] = schema[_OUTPUT]
    written = read_bundle(SourceFiles(Document(document.name, {"$defs": outputs}, document.line)))
    written.require_sound()
    return replace(accepted, views={"input": accepted.definitions, "output": written.definitions})


def _has_output(schema: JsonValue) -> bool:
    return isinstance(schema, dict) and _OUTPUT in schema
