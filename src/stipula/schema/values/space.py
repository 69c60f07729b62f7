"""All the ways in which the values of a schema differ."""

from collections.abc import Iterator, Sequence

from stipula.documents.json_types import JsonValue
from stipula.schema.linked import Schema
from stipula.schema.traversal import Path
from stipula.schema.values.exploring import Explorer
from stipula.schema.values.options import Option, Part, agrees_with, build_value, row_of
from stipula.schema.values.solving import ValueFinder


class ValueSpace:
    """The parts of a schema's values, each with its valid options and its near misses.

    Options are each bound, length, enum value, variant and example, absence, null and emptiness,
    and awkward texts and numbers. `build` makes a whole value from any of them, and keeps the rest
    small and plausible. The same schema and seed give the same space.
    """

    def __init__(self, schema: Schema, seed: int = 0, finder: ValueFinder | None = None) -> None:
        self._schema = schema
        self._finder = finder or ValueFinder()
        explorer = Explorer(schema, self._finder, seed)
        self.is_complete = explorer.explore()
        """False if the schema has more parts than were explored."""
        self.parts = explorer.parts
        """Each comes after the part that encloses it."""
        self.misses = explorer.misses
        """Each of these makes the whole value invalid, by breaking one constraint."""
        self._by_path: dict[Path, list[Part]] = {}
        for part in self.parts:
            self._by_path.setdefault(part.path, []).append(part)

    @property
    def is_empty(self) -> bool:
        """Whether no valid value was found."""
        return not self.parts

    def options(self) -> Iterator[Option]:
        for part in self.parts:
            yield from part.options

    def build(self, options: Sequence[Option] = ()) -> JsonValue:
        """Give the smallest plausible value that takes these options. They must not conflict."""
        return build_value(options or self.parts[0].options[:1])

    def is_valid(self, value: JsonValue) -> bool:
        return self._finder.fits(self._schema, [self._schema.root], value)

    def can_take(self, options: Sequence[Option]) -> bool:
        """Tell whether one valid value can take all these options."""
        row = row_of(options)
        has_conflict = not all(agrees_with(row, option) for option in options)
        return not has_conflict and self.is_valid(self.build(options))

    def fits_at(self, path: Path, value: JsonValue) -> bool:
        """Tell whether some variant allows the value at this place. An unexplored one does."""
        parts = self._find_parts(path)
        return not parts or any(self._finder.fits(self._schema, one.roots, value) for one in parts)

    def is_listed_at(self, path: Path) -> bool:
        """Tell whether the schema lists the values of this place, as an enum does."""
        return any(part.is_listed for part in self._find_parts(path))

    def _find_parts(self, path: Path) -> list[Part]:
        if path in self._by_path:
            return self._by_path[path]
        # The first item of a list stands for all of them.
        in_first_items = tuple(0 if isinstance(step, int) else step for step in path)
        return self._by_path.get(in_first_items, [])
