"""Checks data files with the same check that generated models use."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from stipula.codegen.generation import Formats, TypeMode, require_generable
from stipula.codegen.runtime.natives import compiled_for
from stipula.contract.http import operations_of
from stipula.contract.model import Contract, Subject
from stipula.documents.document import Document, Place
from stipula.documents.reading import read_document, read_json_lines
from stipula.errors import StipulaError
from stipula.schema.explaining.violations import find_violations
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
    """Yield, for each value in the files as it is read, a line about each of its violations."""
    require_generable(contract)
    schema = _choose_schema(contract, subject, side)
    compiled = compiled_for(schema.definitions, formats, types)
    for path in paths:
        for document in _read_values(path):
            lines = []
            for violation in find_violations(compiled, schema.root, document.data):
                location = Place(document).child(*violation.path).location()
                lines.append(make_printable(f"{location}: {violation.message}"))
            yield lines


def make_printable(text: str) -> str:
    """Escape what would let a key in the data start a line of its own, or drive the terminal."""
    letters = []
    for letter in text:
        if not letter.isprintable():
            letter = ascii(letter)[1:-1]
        letters.append(letter)
    return "".join(letters)


def _read_values(path: Path) -> Iterable[Document]:
    if path.suffix.lower() in _JSON_LINES_SUFFIXES:
        return read_json_lines(path)
    return [read_document(path)]


def _choose_schema(contract: Contract, name: str | None, side_name: str | None) -> Schema:
    subject = _choose_subject(contract, name)
    matches = _find_sides(side_name, list(subject.sides))
    if len(matches) != 1:
        choices = " or ".join(map(_quote_if_spaced, matches or subject.sides))
        raise StipulaError(f"--side must be {choices} for {name or subject.name or 'this schema'}")
    side = subject.sides[matches[0]]
    if side.schema is None:
        raise (side.defect or contract.defects[0]).error()
    return side.schema


def _quote_if_spaced(name: str) -> str:
    return repr(name) if " " in name else name


def _choose_subject(contract: Contract, name: str | None) -> Subject:
    subjects = {key: subject for key, subject in contract.subjects.items() if subject.sides}
    if name is None and len(subjects) == 1:
        return next(iter(subjects.values()))
    for operation in operations_of(contract):
        if operation.operation_id and operation.sides:
            subjects.setdefault(operation.operation_id, operation)
    if name is None or name not in subjects:
        raise StipulaError(_explain_no_subject(name, list(subjects)))
    return subjects[name]


def _find_sides(wanted: str | None, names: list[str]) -> list[str]:
    """List the sides that a name may mean. `body` or `200` is enough with one media type."""
    if wanted is None:
        return names
    if wanted in names:
        return [wanted]
    equal = [name for name in names if name.lower() == wanted.lower()]
    bodies = [name for name in names if " header " not in name]
    return equal or [name for name in bodies if name.lower().startswith(f"{wanted.lower()} ")]


def _explain_no_subject(name: str | None, names: list[str]) -> str:
    if names == [""]:
        return "the source is a single schema: leave out --subject"
    problem = "name a subject with --subject"
    likely = names
    if name is not None:
        problem = f"there is no subject {name!r}"
        containing = [other for other in names if name.lower() in other.lower()]
        likely = containing or get_close_matches(name, names) or names
    shown = likely[:_MOST_NAMES_SHOWN]
    listing = ", ".join(shown) or "none with a schema"
    if len(shown) < len(names):
        listing += f" and {len(names) - len(shown)} more"
    return f"{problem}; the source has {listing}"
