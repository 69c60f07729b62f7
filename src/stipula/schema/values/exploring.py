"""Walks a schema from the outside in, and lists the options and the near misses of each part."""

import json
import random
from collections import deque
from contextlib import suppress
from itertools import islice

from stipula.documents.equality import spelling
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.linked import Schema
from stipula.schema.values.edges import edges_of
from stipula.schema.values.misses import Miss, constraint_misses, type_misses
from stipula.schema.values.options import Option, Part, Strain, build_value
from stipula.schema.values.paths import name_at
from stipula.schema.values.plausible import FREE_NAME, Builder, Position
from stipula.schema.values.solving import NoValueError, ValueFinder
from stipula.schema.values.variants import Variant, variants_of

_MOST_PARTS = 200
_MOST_VARIANTS = 40
_MOST_MEMBERS = 300
_DEEPEST = 6
_LONGEST_LABEL = 60
_PRESENT = "is present"


class Explorer:
    """Keeps an option only if the solver confirms what it does to the whole value."""

    def __init__(self, schema: Schema, finder: ValueFinder, seed: int) -> None:
        self.parts: list[Part] = []
        self.misses: list[Option] = []
        self._schema = schema
        self._finder = finder
        self._builder = Builder(finder, schema)
        self._generator = random.Random(seed)
        self._pending = deque([Part((), [schema.root])])

    def explore(self) -> bool:
        """Fill `parts` and `misses`. Tell whether that was finished within the limit."""
        while self._pending and len(self.parts) < _MOST_PARTS:
            # A builder has a limit on its work, which each part gets anew.
            self._builder = Builder(self._finder, self._schema)
            self._explore_part(self._pending.popleft())
        return not self._pending

    def _explore_part(self, part: Part) -> None:
        """Collect the valid options for one part of a value, and some that just miss."""
        variants = list(islice(variants_of(self._schema, part.roots), _MOST_VARIANTS))
        if part.is_optional:
            self._offer(Option(part, None, "is absent", is_absent=True))
        for variant in variants:
            label = _PRESENT
            if len(variants) > 1:
                label = f"is {_name_variant(variant)}"
            with suppress(NoValueError):
                self._explore_variant(part, variant, label)
        if part.holder is None and not part.options:
            # The keywords misled us about its type, but the solver may still find a value.
            with suppress(NoValueError):
                value = self._finder.find(self._schema, part.roots)
                part.options.append(Option(part, value, _PRESENT, Strain.ORDINARY))
        if all(option.is_absent for option in part.options):
            return
        self.parts.append(part)
        # One value of another type is enough.
        for miss in type_misses(variants):
            if self._offer_miss(part, miss):
                break
        self._offer_miss(part, Miss(None, "type", "is null"))

    def _explore_variant(self, part: Part, variant: Variant, label: str) -> None:
        usual = self._builder.build_variant(variant, Position(name_at(part.path)))
        if variant.members is not None:
            part.is_listed = True
            self._offer_members(part, variant, [usual, *variant.members[:_MOST_MEMBERS]])
        elif variant.type in ("boolean", "null"):
            self._offer_members(part, variant, [usual, True, False])
        else:
            self._explore_open_variant(part, variant, usual, label)
        for miss in constraint_misses(self._builder, variant, usual):
            self._offer_miss(part, miss)

    def _offer_members(self, part: Part, variant: Variant, members: list[JsonValue]) -> None:
        for member in members:
            if self._builder.fits(variant, member):
                text = json.dumps(member, ensure_ascii=False)
                self._offer(Option(part, member, f"is {text[:_LONGEST_LABEL]}"))

    def _explore_open_variant(
        self, part: Part, variant: Variant, usual: JsonValue, label: str
    ) -> None:
        """Add a plain value, its edges, and the parts within it."""
        if isinstance(usual, dict) and not variant.names and variant.nodes_at(FREE_NAME):
            usual = self._add_free_entry(variant, usual)
        plain = Option(part, usual, label, Strain.ORDINARY)
        # Two variants may start from the same object, and still have different parts.
        if not self._offer(plain, may_repeat=isinstance(usual, dict)):
            return
        position = Position(name_at(part.path))
        for edge in edges_of(self._builder, variant, usual, position, self._generator):
            if self._builder.fits(variant, edge.value):
                option = Option(part, edge.value, edge.label, edge.strain)
                if edge.value not in ([], {}):
                    option.like = plain
                    option.is_paired = edge.is_paired
                self._offer(option)
        if len(part.path) < _DEEPEST and not _is_second_recursion(part):
            self._pending += _list_inner_parts(plain, variant)

    def _add_free_entry(self, variant: Variant, usual: JsonObject) -> JsonObject:
        """Give a map one entry, whose options then stand for those of all."""
        with suppress(NoValueError):
            entry = self._builder.build(variant.nodes_at(FREE_NAME), Position())
            fuller = {**usual, FREE_NAME: entry}
            if self._builder.fits(variant, fuller):
                return fuller
        return usual

    def _offer(self, option: Option, *, may_repeat: bool = False) -> bool:
        """Keep the option if it is new, and if the whole value is valid with it."""
        if not may_repeat and _is_known(option):
            return False
        if self._finder.fits(self._schema, [self._schema.root], build_value([option])):
            option.part.options.append(option)
            return True
        if option.like is None and not option.is_absent:
            self._offer_with_siblings(option)
        return False

    def _offer_with_siblings(self, option: Option) -> None:
        """Offer a property inside a whole object that the solver builds around it.

        Some properties are valid only beside others.
        """
        holder = option.part.holder
        if holder is None or not isinstance(holder.value, dict):
            return
        name = option.part.path[-1]
        demand = {"required": [name], "properties": {name: {"const": option.value}}}
        with suppress(NoValueError):
            value = self._builder.build([*holder.part.roots, demand], Position())
            label = f"has {name} and what that needs"
            self._offer(Option(holder.part, value, label, like=holder, is_paired=False))

    def _offer_miss(self, part: Part, miss: Miss) -> bool:
        """Keep the miss if the whole value is invalid with it. Another variant may accept it."""
        option = Option(part, miss.value, miss.reason, keyword=miss.keyword)
        whole = build_value([option])
        formats = miss.keyword == "format"
        if not self._finder.breaks(self._schema, [self._schema.root], whole, formats=formats):
            return False
        self.misses.append(option)
        return True


def _is_known(option: Option) -> bool:
    written = spelling(option.value)
    for other in option.part.options:
        if other.is_absent == option.is_absent and spelling(other.value) == written:
            return True
    return False


def _list_inner_parts(container: Option, variant: Variant) -> list[Part]:
    path = container.part.path
    parts = []
    if isinstance(container.value, dict):
        required = variant.required
        for name in variant.names or container.value:
            is_optional = name not in required
            parts.append(Part((*path, name), variant.nodes_at(name), container, is_optional))
    elif isinstance(container.value, list):
        # A tuple describes each of its items. In any other list, the first stands for all.
        described = max(map(len, variant.all_of("prefixItems")), default=1)
        for index in range(min(described, len(container.value))):
            parts.append(Part((*path, index), variant.nodes_at(index), container))
    return parts


def _is_second_recursion(part: Part) -> bool:
    """Tell whether the same subschema applies further out. A recursion is followed once."""
    if part.holder is None or not part.roots:
        return False
    for option in part.holder.lineage():
        if option.part.roots and option.part.roots[0] is part.roots[0]:
            return True
    return False


def _name_variant(variant: Variant) -> str:
    """Name a variant by its title or its required properties, or else by its type."""
    titles = [title for title in variant.all_of("title") if isinstance(title, str)]
    if variant.type == "object" and titles:
        return f"the variant {titles[-1][:_LONGEST_LABEL]}"
    if variant.type == "object" and variant.required:
        return f"the variant with {', '.join(variant.required)[:_LONGEST_LABEL]}"
    return f"of type {variant.type}"
