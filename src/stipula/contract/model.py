"""The shape that every source loads into."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from stipula.contract.kinds import SubjectKind
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.errors import InputError
from stipula.schema.linked import Schema
from stipula.stack import cached_property

Direction = Literal["input", "output"]


@dataclass(frozen=True)
class Defect:
    """A fault that loading found: an invalid schema, a dangling reference, a repeated name."""

    rule: str
    message: str
    place: Place
    subject: str = ""
    side: str | None = None
    is_outside: bool = False
    """Whether it hides a URL or a file that is not at hand, and that may have changed unseen."""

    def error(self) -> InputError:
        return InputError(self.place.location(), self.message)


@dataclass(frozen=True, eq=False)
class Side:
    """One value that passes between a subject and its clients, with the schema that it must fit.

    The direction decides what a break is. The owner receives an `input`, so its schema may only
    widen; the owner sends an `output`, so its schema may only narrow. A definition has no
    direction, and flows as its users do. `part` tells apart several values of one subject, and is
    empty where the direction alone does. `schema` is None if the side is defective.
    """

    direction: Direction | None
    written: Json
    schema: Schema | None
    place: Place
    part: str = ""
    declared: Schema | None = None
    """Of an operation: `schema` before it was narrowed to its direction. See `Contract.views`."""
    defect: Defect | None = None
    """Of a tool or in an OpenAPI document: what spoils this side, wherever that is written."""
    basis: Json = None
    """With `defect`: its text and that of all it refers to. If that is the same, so is the side."""
    readable: "Side | None" = None
    """If its schema is defective: this side without the defective keywords. See `UNREAD`."""

    @property
    def name(self) -> str:
        return self.part or self.direction or "value"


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
    metadata: Mapping[str, Json] = field(default_factory=dict)
    sides: Mapping[str, Side] = field(default_factory=dict)
    defects: tuple[Defect, ...] = ()
    is_read_only: bool = False
    """Whether it says that a call changes nothing."""

    @property
    def key(self) -> str:
        """What clients know it by. Versions of a subject pair by this where their names differ."""
        return self.name

    @cached_property
    def written(self) -> Mapping[str, Json]:
        """Each side's schema as written. A tool's holds what it uses from other files, too."""
        return {name: side.written for name, side in self.sides.items()}

    @cached_property
    def schemas(self) -> Mapping[str, Schema]:
        """Each side's meaning. A defective side is absent."""
        return {name: side.schema for name, side in self.sides.items() if side.schema}

    @property
    def entry(self) -> Json:
        """The whole subject as its source lists it."""
        if "value" in self.sides:
            return self.written["value"]
        fields = self.kind.schema_fields
        return {**self.metadata, **{fields[n]: x for n, x in self.written.items() if n in fields}}


@dataclass(frozen=True, eq=False)
class Contract:
    """All that the owner of an interface promises its clients, as a set of named subjects.

    Every source loads into this, whatever its format, draft and number of files. A contract is
    not changed after loading, and may be shared between threads. Its defects are recorded rather
    than raised, so that `lint` can list them all.
    """

    subjects: Mapping[str, Subject]
    place: Place
    metadata: Mapping[str, Json] = field(default_factory=dict)
    """What belongs to no subject, such as a server's `instructions` and `capabilities`."""
    referenced: Mapping[str, Json] = field(default_factory=dict)
    """Files that hold no subject but that a `$ref` reaches, by their path from the source."""
    frozen: Json = None
    """The source as one self-contained JSON value, which `load` turns into an equal contract."""
    definitions: Mapping[str, Json] = field(default_factory=dict)
    """The linked schemas that all subjects share. Each tool has its own instead."""
    definition_places: Mapping[str, Place] = field(default_factory=dict)
    tolerates_defects: bool = False
    """Whether a defect spoils only its subject, as in a server's list, rather than the whole."""
    views: Mapping[Direction, Mapping[str, Json]] = field(default_factory=dict)
    """For OpenAPI, `definitions` as they bind each direction: no input is `readOnly`, say."""
    unsound: frozenset[str] = frozenset()
    """For OpenAPI, those of `definitions` that are defective or use one that is."""

    def flowing(self, schema: Schema, direction: Direction) -> Schema:
        """A definition's schema as it binds one direction."""
        return replace(schema, definitions=self.views[direction]) if self.views else schema

    @property
    def defects(self) -> tuple[Defect, ...]:
        return tuple(defect for subject in self.subjects.values() for defect in subject.defects)

    def require_sound(self) -> None:
        """Raise the first defect, if there is one."""
        for defect in self.defects:
            raise defect.error()
