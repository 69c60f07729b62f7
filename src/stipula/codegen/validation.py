"""Checks data files with the check that generated models use."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from stipula.codegen.generation import Formats
from stipula.contract.model import Contract
from stipula.documents.document import Document, Place
from stipula.documents.reading import read_document, read_json_lines
from stipula.errors import StipulaError
from stipula.schema.explaining.compiled import CompiledSchemas
from stipula.schema.explaining.violations import Violation, find_violations
from stipula.schema.linked import Schema

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_MOST_NAMES_SHOWN = 8


def check_files(
    contract: Contract,
    paths: Iterable[Path],
    *,
    subject: str | None = None,
    side: str | None = None,
    formats: Formats = "annotate",
) -> Iterator[list[str]]:
    """For each value in the files, as it is read: a line about each of its violations."""
    contract.require_sound()
    schema = _chosen(contract, subject, side)
    compiled = CompiledSchemas(schema.definitions, assert_formats=formats == "assert")
    for path in paths:
        is_stream = path.suffix.lower() in _JSON_LINES_SUFFIXES
        for document in read_json_lines(path) if is_stream else [read_document(path)]:
            yield [
                _line(document, violation)
                for violation in find_violations(compiled, schema.root, document.data)
            ]


def _chosen(contract: Contract, name: str | None, side: str | None) -> Schema:
    subjects = {key: subject for key, subject in contract.subjects.items() if subject.schemas}
    if name is None and len(subjects) == 1:
        (name,) = subjects
    if name not in subjects:
        raise StipulaError(_no_subject(name, list(subjects)))
    schemas = subjects[name].schemas
    if side is None and len(schemas) == 1:
        (side,) = schemas
    side = next((known for known in schemas if known.lower() == str(side).lower()), None)
    if side is None:
        raise StipulaError(f"--side must be {' or '.join(schemas)} for {name or 'this schema'}")
    return schemas[side]


def _no_subject(name: str | None, names: list[str]) -> str:
    if names == [""]:
        return "the source is a single schema: leave out --subject"
    problem = "name a subject with --subject" if name is None else f"there is no subject {name!r}"
    close = [other for other in names if name and name.lower() in other.lower()]
    shown = (close or get_close_matches(name or "", names) or names)[:_MOST_NAMES_SHOWN]
    more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    return f"{problem}; the source has {', '.join(shown) or 'none with a schema'}{more}"


def _line(document: Document, violation: Violation) -> str:
    text = f"{Place(document).child(*violation.path).location()}: {violation.message}"
    # A key in the data must not start a line of its own, or drive the terminal.
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
