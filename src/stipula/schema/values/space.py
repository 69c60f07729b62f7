"""All the ways in which the values of a schema differ, as options for each of their parts."""

import json
import random
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import to_pointer
from stipula.schema.linked import Schema
from stipula.schema.traversal import Path
from stipula.schema.values.edges import (
    Edge,
    Strain,
    bound_edges,
    number_edges,
    resize_text,
    text_edges,
)
from stipula.schema.values.misses import UNDECLARED_NAME, Miss, constraint_misses, type_misses
from stipula.schema.values.paths import name_at, with_part, without_part
from stipula.schema.values.plausible import FREE_NAME, Builder, PlausibleValues, Position
from stipula.schema.values.solving import LONGEST_VALUE, NoValueError, ValueFinder
from stipula.schema.values.variants import Variant, variants_of

_EXAMPLE = "is the document's example"
_MOST_PARTS = 200
_MOST_VARIANTS = 40
_MOST_MEMBERS = 300
_DEEPEST = 6
_MANY_ITEMS = 12
_LONGEST_LIST = 1000


@dataclass(eq=False)
class Part:
    """One place in a value, such as a property of one variant of a union."""

    path: Path
    roots: Sequence[JsonValue]
    """The subschemas that apply to it."""
    holder: "Option | None" = None
    """The option of the enclosing part in which this one exists."""
    is_optional: bool = False
    is_listed: bool = False
    """Whether an `enum` or a `const` lists its values."""
    options: list["Option"] = field(default_factory=list)
    """The valid ones."""

    @property
    def pointer(self) -> str:
        return to_pointer(self.path)


@dataclass(eq=False)
class Option:
    """One thing that a part can be: a value, or absent."""

    part: Part
    value: JsonValue
    label: str
    """Completes a sentence about the part: "is at its maximum"."""
    strain: Strain = Strain.STATED
    is_absent: bool = False
    like: "Option | None" = None
    """The plain option of which this is an edge."""
    is_paired: bool = True
    """Whether it is a choice of its own, and not just a stand-in for `like`."""
    keyword: str = ""
    """For a near miss, the constraint that it breaks."""

    @property
    def choice(self) -> "Option":
        if self.is_paired or self.like is None:
            return self
        return self.like

    @property
    def is_null_for_absent(self) -> bool:
        """Tell whether it is a null for an optional part, which many servers read as absence."""
        return self.value is None and self.part.is_optional and not self.is_absent

    @property
    def is_example(self) -> bool:
        return self.label == _EXAMPLE

    def lineage(self) -> list["Option"]:
        """List this option after those that must be taken for its part to exist."""
        options = [self]
        while options[-1].part.holder is not None:
            options.append(options[-1].part.holder)
        return options[::-1]


class ValueSpace:
    """The parts of a schema's values, each with its valid options and its near misses.

    Options are each bound, length, enum value, variant and example, absence, null and emptiness,
    and awkward texts and numbers. `build` makes a whole value from any of them, and keeps the rest
    small and plausible. The same schema and seed give the same space.
    """

    def __init__(self, schema: Schema, seed: int = 0, finder: ValueFinder | None = None) -> None:
        self._schema = schema
        self._finder = finder or ValueFinder()
        self._builder = Builder(self._finder, schema)
        self._generator = random.Random(seed)
        self._root = Part((), [schema.root])
        self.parts: list[Part] = []
        """Each comes after the part that encloses it."""
        self.misses: list[Option] = []
        self._by_path: dict[Path, list[Part]] = {}
        self._pending = deque([self._root])
        while self._pending and len(self.parts) < _MOST_PARTS:
            self._explore(self._pending.popleft())

    @property
    def is_empty(self) -> bool:
        return not self._root.options

    @property
    def is_complete(self) -> bool:
        """Whether every part within reach was explored, or there were too many."""
        return not self._pending

    def options(self) -> Iterator[Option]:
        for part in self.parts:
            yield from part.options

    def build(self, options: Iterable[Option] = ()) -> JsonValue:
        """Give the smallest plausible value that takes these options. They must not conflict."""
        taken: dict[Part, Option] = {}
        for option in options:
            for step in option.lineage():
                taken[step.part] = step
        value = taken.pop(self._root, None) or self._root.options[0]
        whole = value.value
        for part in sorted(taken, key=lambda part: len(part.path)):
            if taken[part].is_absent:
                whole = without_part(whole, part.path)
            else:
                whole = with_part(whole, part.path, taken[part].value)
        return whole

    def is_valid(self, value: JsonValue) -> bool:
        return self._finder.fits(self._schema, self._root.roots, value)

    def can_take(self, options: Sequence[Option]) -> bool:
        """Tell whether one valid value can take all these options."""
        taken: dict[Part, Option] = {}
        for option in options:
            for step in option.lineage():
                if taken.setdefault(step.part, step) is not step:
                    return False
        return self.is_valid(self.build(options))

    def fits_at(self, path: Path, value: JsonValue) -> bool:
        """Tell whether some variant allows the value at this place. An unexplored one does."""
        parts = self._parts_at(path)
        return not parts or any(self._finder.fits(self._schema, one.roots, value) for one in parts)

    def is_listed_at(self, path: Path) -> bool:
        """Tell whether the schema lists the values of this place, as an enum does."""
        return any(part.is_listed for part in self._parts_at(path))

    def _parts_at(self, path: Path) -> list[Part]:
        # The first item of a list stands for all of them.
        first = tuple(step if isinstance(step, str) else 0 for step in path)
        return self._by_path.get(path) or self._by_path.get(first, [])

    def _explore(self, part: Part) -> None:
        self._builder = Builder(self._finder, self._schema)
        variants = list(islice(variants_of(self._schema, part.roots), _MOST_VARIANTS))
        if part.is_optional:
            self._offer(Option(part, None, "is absent", is_absent=True))
        for variant in variants:
            with suppress(NoValueError):
                self._explore_variant(part, variant, len(variants))
        if part is self._root and not part.options:
            with suppress(NoValueError):
                value = self._finder.find(self._schema, part.roots)
                part.options.append(Option(part, value, "is present", Strain.ORDINARY))
        if not any(not option.is_absent for option in part.options):
            return
        self.parts.append(part)
        self._by_path.setdefault(part.path, []).append(part)
        for miss in type_misses(variants):
            if self._offer_miss(part, miss):
                break
        self._offer_miss(part, Miss(None, "type", "is null"))

    def _explore_variant(self, part: Part, variant: Variant, count: int) -> None:
        position = Position(name_at(part.path))
        usual = self._builder.build_variant(variant, position)
        if variant.members is not None or variant.type in ("boolean", "null"):
            part.is_listed = part.is_listed or variant.members is not None
            members = variant.members or [True, False]
            for member in [usual, *members[:_MOST_MEMBERS]]:
                if self._builder.fits(variant, member):
                    label = f"is {json.dumps(member, ensure_ascii=False)[:60]}"
                    self._offer(Option(part, member, label))
        else:
            self._explore_open_variant(part, variant, usual, count)
        for miss in constraint_misses(self._builder, variant, usual):
            self._offer_miss(part, miss)

    def _explore_open_variant(
        self, part: Part, variant: Variant, usual: JsonValue, count: int
    ) -> None:
        """Add a plain value, its edges, and the parts within it."""
        if isinstance(usual, dict) and not variant.names and variant.nodes_at(FREE_NAME):
            usual = self._with_free_entry(variant, usual)
        label = "is present" if count == 1 else f"is {_name_of(variant)}"
        plain = Option(part, usual, label, Strain.ORDINARY)
        if not self._offer(plain, may_repeat=isinstance(usual, dict)):
            return
        for edge in self._edges(variant, usual, name_at(part.path)):
            if self._builder.fits(variant, edge.value):
                option = Option(part, edge.value, edge.label, edge.strain)
                if edge.value not in ([], {}):
                    option.like = plain
                    option.is_paired = edge.is_paired
                self._offer(option)
        if len(part.path) >= _DEEPEST or self._repeats_twice(part):
            return
        if isinstance(usual, dict):
            required = variant.required
            for name in variant.names or usual:
                roots = variant.nodes_at(name)
                self._pending.append(Part((*part.path, name), roots, plain, name not in required))
        elif isinstance(usual, list):
            described = max(map(len, variant.all_of("prefixItems")), default=1)
            for index in range(min(described, len(usual))):
                self._pending.append(Part((*part.path, index), variant.nodes_at(index), plain))

    def _with_free_entry(self, variant: Variant, usual: dict[str, JsonValue]) -> JsonValue:
        with suppress(NoValueError):
            entry = self._builder.build(variant.nodes_at(FREE_NAME), Position())
            fuller = {**usual, FREE_NAME: entry}
            if self._builder.fits(variant, fuller):
                return fuller
        return usual

    def _repeats_twice(self, part: Part) -> bool:
        """A recursive schema is followed into itself once."""
        if part.holder is None or not part.roots:
            return False
        return any(
            option.part.roots and option.part.roots[0] is part.roots[0]
            for option in part.holder.lineage()
        )

    def _edges(self, variant: Variant, usual: JsonValue, name: str) -> Iterator[Edge]:
        for example in variant.examples:
            yield Edge(example, _EXAMPLE, Strain.STATED)
        if isinstance(usual, str):
            yield from self._length_edges(variant, usual)
            yield from text_edges(variant, usual, self._generator)
        elif isinstance(usual, list):
            yield from self._list_edges(variant, usual, Position(name))
        elif isinstance(usual, dict):
            yield Edge({}, "is empty", Strain.STATED)
            if variant.names:
                extended = {**usual, UNDECLARED_NAME: "example"}
                yield Edge(extended, "has a property that is not declared", Strain.HARSH)
        else:
            yield from bound_edges(variant)
            yield from number_edges(variant, self._generator)

    def _length_edges(self, variant: Variant, usual: str) -> Iterator[Edge]:
        for keyword, label in (("minLength", "shortest"), ("maxLength", "longest")):
            for length in variant.all_of(keyword):
                if length > LONGEST_VALUE:
                    continue
                # A server may not accept an address or a URL that was cut or padded.
                strain = Strain.HARSH if variant.first("format") else Strain.STATED
                with suppress(NoValueError):
                    text = self._text_of_length(variant, usual, int(length))
                    yield Edge(text, f"is at its {label}", strain)

    def _text_of_length(self, variant: Variant, usual: str, length: int) -> JsonValue:
        for text in resize_text(usual.replace(" ", "-"), length):
            if self._builder.fits(variant, text):
                return text
        exact = {"minLength": length, "maxLength": length}
        return self._finder.find(self._schema, [*variant.conditions, exact])

    def _list_edges(
        self, variant: Variant, usual: list[JsonValue], position: Position
    ) -> Iterator[Edge]:
        yield Edge([], "is empty")
        yield Edge(usual[:1] * 2, "repeats an item", Strain.HARSH)
        with suppress(NoValueError):
            yield Edge(self._builder.build_array(variant, position, 3), "has several items")
            if not variant.all_of("maxItems"):
                many = self._builder.build_array(variant, position, _MANY_ITEMS)
                yield Edge(many, "has many items", Strain.HARSH)
        for most in variant.all_of("maxItems"):
            if most <= _LONGEST_LIST:
                with suppress(NoValueError):
                    exact = Variant(
                        "array", [*variant.conditions, {"minItems": most}], variant.nodes
                    )
                    longest = self._builder.build_array(exact, position, int(most))
                    yield Edge(longest, "has its most items", Strain.STATED)

    def _offer(self, option: Option, *, may_repeat: bool = False) -> bool:
        """Keep the option if it is new, and if the whole value is valid with it."""
        part = option.part
        if not option.is_absent and not may_repeat:
            written = spelling(option.value)
            for other in part.options:
                if not other.is_absent and spelling(other.value) == written:
                    return False
        if self.is_valid(self.build([option])):
            part.options.append(option)
            return True
        if option.like is None and not option.is_absent:
            self._offer_with_siblings(option)
        return False

    def _offer_with_siblings(self, option: Option) -> None:
        """A property may be valid only beside others, so the solver builds the object around it."""
        holder = option.part.holder
        if holder is None or not isinstance(holder.value, dict):
            return
        name = option.part.path[-1]
        demand = {
            "type": "object",
            "required": [name],
            "properties": {name: {"const": option.value}},
        }
        with suppress(NoValueError):
            value = self._builder.build([*holder.part.roots, demand], Position())
            whole = Option(
                holder.part, value, f"has {name} and what that needs", like=holder, is_paired=False
            )
            self._offer(whole)

    def _offer_miss(self, part: Part, miss: Miss) -> bool:
        """Keep the miss if the whole value is invalid with it: another variant may accept it."""
        option = Option(part, miss.value, miss.reason, keyword=miss.keyword)
        whole = self.build([option])
        formats = miss.keyword == "format"
        if not self._finder.breaks(self._schema, self._root.roots, whole, formats=formats):
            return False
        self.misses.append(option)
        return True


def _name_of(variant: Variant) -> str:
    """Name a variant by its title or its required properties, or else by its type."""
    titles = [title for title in variant.all_of("title") if isinstance(title, str)]
    if variant.type == "object" and titles:
        return f"the variant {titles[-1][:60]}"
    if variant.type == "object" and variant.required:
        return f"the variant with {', '.join(variant.required[:4])}"
    return f"of type {variant.type}"


@dataclass(frozen=True)
class NearMiss:
    value: JsonValue
    pointer: str
    keyword: str
    reason: str
    """What is wrong with the part at `pointer`: "lacks the required property name"."""


def valid_values(schema: Schema, limit: int = 20) -> list[JsonValue]:
    """List distinct valid values: the smallest, then each choice, and then the edges."""
    if limit == 1:
        with suppress(NoValueError):
            return [PlausibleValues().build(schema, optional=False)]
        return []
    space = ValueSpace(schema)
    found: dict[bytes, JsonValue] = {}
    order = list(Strain)
    for option in sorted(space.options(), key=lambda option: order.index(option.strain)):
        value = space.build([option])
        found.setdefault(spelling(value), value)
    return list(found.values())[:limit]


def near_misses(schema: Schema, limit: int = 20) -> list[NearMiss]:
    """List distinct invalid values, each with one fault, the outermost faults first."""
    space = ValueSpace(schema)
    found: dict[bytes, NearMiss] = {}
    for option in space.misses:
        if option.keyword != "format":  # Validators differ on whether that is a fault.
            value = space.build([option])
            miss = NearMiss(value, option.part.pointer, option.keyword, option.label)
            found.setdefault(spelling(value), miss)
    return list(found.values())[:limit]
