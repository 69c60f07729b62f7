"""The shape that every source loads into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.errors import InputError
from stipula.schema.linked import Schema

Side = Literal["input", "output", "value"]
Kind = Literal["tool", "definition", "prompt", "resource", "template"]


@dataclass(frozen=True)
class Defect:
    """A fault that loading found: an invalid schema, a dangling reference, a repeated name."""

    rule: str
    message: str
    place: Place
    subject: str = ""
    side: Side | None = None

    def error(self) -> InputError:
        return InputError(self.place.location(), self.message)


@dataclass(frozen=True, eq=False)
class Subject:
    """A tool, definition, prompt, resource or template."""

    name: str
    """Unique in its contract. Prompts, resources and templates carry their kind: `prompt:greet`."""
    kind: Kind
    place: Place
    metadata: Mapping[str, Json] = field(default_factory=dict)
    """Every field that is not a schema, as written: `name`, `description`, `annotations`, …"""
    written: Mapping[Side, Json] = field(default_factory=dict)
    """Each side's schema as written. A tool's holds what it uses from other files, too."""
    schemas: Mapping[Side, Schema] = field(default_factory=dict)
    """Each side's meaning. A defective side is absent."""
    defects: tuple[Defect, ...] = ()


@dataclass(frozen=True, eq=False)
class Contract:
    """A set of named subjects."""

    subjects: Mapping[str, Subject]
    place: Place
    metadata: Mapping[str, Json] = field(default_factory=dict)
    """A server's `instructions` and `capabilities`; all of OpenAPI but its schemas and `info`."""
    referenced: Mapping[str, Json] = field(default_factory=dict)
    """Files that hold no subject but that a `$ref` reaches, by their path from the source."""
    frozen: Json = None
    """The source as one self-contained JSON value, which `load` turns into an equal contract."""

    @property
    def defects(self) -> tuple[Defect, ...]:
        return tuple(defect for subject in self.subjects.values() for defect in subject.defects)

    def require_sound(self) -> None:
        """Raise the first defect, if there is one."""
        for defect in self.defects:
            raise defect.error()
