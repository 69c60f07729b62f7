"""The shape that every source loads into."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from stipula.contract.kinds import SubjectKind
from stipula.contract.protocols import JSON_SCHEMA, Protocol
from stipula.documents.document import Place
from stipula.errors import InputError
from stipula.schema.linked import Schema
from stipula.stack import cached_property

Direction = Literal["input", "output"]

_ANYTHING = Schema(True)


@dataclass(frozen=True)
class Defect:
    """A fault that loading found: an invalid schema, a dangling reference, a repeated name."""

    rule: str
    message: str
    place: Place
    subject: str = ""
    side: str | None = None
    outside_reference: str | None = None
    """If it hides a URL or a file that is not at hand, this is the `$ref` to that."""

    @property
    def is_outside(self) -> bool:
        """Whether what it hides may have changed unseen."""
        return self.outside_reference is not None

    def error(self) -> InputError:
        return InputError(self.place.location(), self.message)


@dataclass(frozen=True, eq=False)
class Side:
    """One value that passes between a subject and its clients, with the schema that it must fit.

    The direction decides what a break is. The owner receives an `input`, so its schema may only
    widen; the owner sends an `output`, so its schema may only narrow. A definition has no
    direction, and flows as its users do.
    """

    direction: Direction | None
    written: Any
    """The schema as its source has it. That may be any JSON, since it may be defective."""
    schema: Schema | None
    """What the schema means, or None if the side is defective."""
    place: Place
    part: str = ""
    """It tells apart several values of one subject, and is empty where the direction does."""
    defect: Defect | None = None
    """What spoils this side, wherever that is written."""
    readable: "Side | None" = None
    """If its schema is defective, this side without the defective keywords. See `UNREAD`."""
    unread: Mapping[bytes, int] = field(default_factory=dict)
    """How often `readable` lacks each defective spelling, in itself and in all that it uses."""

    @property
    def name(self) -> str:
        return self.part or self.direction or "value"

    @property
    def declared(self) -> Schema | None:
        """The schema before it was narrowed to the side's direction. See `Contract.views`."""
        return self.schema

    @property
    def readable_schema(self) -> Schema:
        """Its schema. If that is defective, as much of it as can be read, or else any value."""
        return (self.readable or self).schema or _ANYTHING


@dataclass(frozen=True, eq=False)
class Subject:
    """One thing that clients depend on by name, such as a tool or a named schema.

    Verdicts, lint problems and generated models each belong to a subject. Its schemas are its
    `sides`, by their names. `metadata` has every other field, as written. The name is unique in
    its contract, so prompts, resources and templates carry their kind: `prompt:greet`.
    """

    name: str
    kind: SubjectKind
    place: Place
    metadata: Mapping[str, Any] = field(default_factory=dict)
    sides: Mapping[str, Side] = field(default_factory=dict)
    defects: tuple[Defect, ...] = ()
    is_read_only: bool = False
    """Whether it says that a call changes nothing."""

    @property
    def key(self) -> str:
        """What clients know it by. Versions of a subject pair by this where their names differ."""
        return self.name

    @cached_property
    def written(self) -> Mapping[str, Any]:
        """Each side's schema as written. A tool's holds what it uses from other files, too."""
        return {name: side.written for name, side in self.sides.items()}

    @cached_property
    def schemas(self) -> Mapping[str, Schema]:
        """Each side's meaning. A defective side is absent."""
        return {name: side.schema for name, side in self.sides.items() if side.schema}

    @property
    def entry(self) -> Any:
        """The whole subject as its source lists it."""
        if "value" in self.sides:
            return self.written["value"]
        entry = dict(self.metadata)
        for name, side in self.sides.items():
            if name in self.kind.schema_fields:
                entry[self.kind.schema_fields[name]] = side.written
        return entry


@dataclass(frozen=True, eq=False)
class Contract:
    """All that the owner of an interface promises its clients, as a set of named subjects.

    Every source loads into this, whatever its format, draft and number of files. A contract is
    not changed after loading, and may be shared between threads. Its defects are recorded rather
    than raised, so that `lint` can list them all.
    """

    subjects: Mapping[str, Subject]
    place: Place
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """What belongs to no subject, such as a server's `instructions` and `capabilities`."""
    referenced: Mapping[str, Any] = field(default_factory=dict)
    """The files that hold no subject but that a `$ref` reaches, by their path from the source."""
    frozen: Any = None
    """The source as one self-contained JSON value, which `load` turns into an equal contract."""
    definitions: Mapping[str, Any] = field(default_factory=dict)
    """The linked schemas that all subjects share. Each tool has its own instead."""
    definition_places: Mapping[str, Place] = field(default_factory=dict)
    protocol: Protocol = JSON_SCHEMA
    views: Mapping[Direction, Mapping[str, Any]] = field(default_factory=dict)
    """The definitions as they bind each direction, if that differs: no input is `readOnly`."""

    def flowing(self, schema: Schema, direction: Direction) -> Schema:
        """Return a definition's schema as it binds one direction."""
        if not self.views:
            return schema
        return replace(schema, definitions=self.views[direction])

    @property
    def tolerates_defects(self) -> bool:
        return self.protocol.tolerates_defects

    @property
    def defects(self) -> tuple[Defect, ...]:
        defects: list[Defect] = []
        for subject in self.subjects.values():
            defects += subject.defects
        return tuple(defects)

    def require_sound(self) -> None:
        """Raise the first defect, if there is one."""
        if self.defects:
            raise self.defects[0].error()
