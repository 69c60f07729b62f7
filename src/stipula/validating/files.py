"""Checks data files with the check that generated models use."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from stipula.codegen.generation import Formats, TypeMode, require_generable
from stipula.codegen.runtime.natives import compiled_for
from stipula.contract.http import operations_of
from stipula.contract.model import Contract
from stipula.documents.document import Document, Place
from stipula.documents.reading import read_document, read_json_lines
from stipula.errors import StipulaError
from stipula.schema.explaining.violations import Violation, find_violations
from stipula.schema.linked import Schema

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_MOST_NAMES_SHOWN = 8


def check_files(
    contract: Contract,
    paths: Iterable[Path],
    subject: str | None = None,
    side: str | None = None,
    *,
    formats: Formats = "annotate",
    types: TypeMode = "json",
) -> Iterator[list[str]]:
    """For each value in the files, as it is read: a line about each of its violations."""
    require_generable(contract)
    schema = _chosen(contract, subject, side)
    compiled = compiled_for(schema.definitions, formats, types)
    for path in paths:
        is_stream = path.suffix.lower() in _JSON_LINES_SUFFIXES
        for document in read_json_lines(path) if is_stream else [read_document(path)]:
            yield [
                _line(document, violation)
                for violation in find_violations(compiled, schema.root, document.data)
            ]


def _chosen(contract: Contract, name: str | None, side: str | None) -> Schema:
    subjects = {key: subject for key, subject in contract.subjects.items() if subject.sides}
    by_id = {x.operation_id: x for x in operations_of(contract) if x.operation_id and x.sides}
    if name is None and len(subjects) == 1:
        (name,) = subjects
    if (subject := {**by_id, **subjects}.get(name) if name is not None else None) is None:
        raise StipulaError(_no_subject(name, [*subjects, *by_id]))
    sides = _sides_named(side, list(subject.sides))
    if len(sides) != 1:
        known = " or ".join(repr(x) if " " in x else x for x in sides or subject.sides)
        raise StipulaError(f"--side must be {known} for {name or 'this schema'}")
    chosen = subject.sides[sides[0]]
    if chosen.schema is None:
        raise (chosen.defect or contract.defects[0]).error()
    return chosen.schema


def _sides_named(wanted: str | None, names: list[str]) -> list[str]:
    """`body` or `200` is enough where there is one media type."""
    if wanted is None or wanted in names:
        return [wanted] if wanted else names
    equal = [name for name in names if name.lower() == wanted.lower()]
    bodies = (name for name in names if " header " not in name)
    return equal or [name for name in bodies if name.lower().startswith(f"{wanted.lower()} ")]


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
