"""What the page of one tool or definition shows."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass

from stipula.contract.model import Subject
from stipula.documents.pointers import Json
from stipula.documents.stack import cached_property
from stipula.render.changes import SIDE_TITLES
from stipula.render.site.fields import Field, describe
from stipula.render.wording import compact_json, first_paragraph
from stipula.schema.graphs import reachable
from stipula.schema.linked import Schema, referenced_names

_HINTS = {
    ("readOnlyHint", True): ("Read-only", "good"),
    ("readOnlyHint", False): ("Writes", "plain"),
    ("destructiveHint", True): ("Destructive", "bad"),
    ("destructiveHint", False): ("Not destructive", "plain"),
    ("idempotentHint", True): ("Idempotent", "info"),
    ("idempotentHint", False): ("Not idempotent", "plain"),
    ("openWorldHint", True): ("Open world", "warn"),
    ("openWorldHint", False): ("Closed world", "plain"),
}


@dataclass(frozen=True)
class SideView:
    side: str
    written: Json
    root: Field
    definitions: Mapping[str, Field]
    """Those that it uses and that have no page of their own."""
    pages: Mapping[str, str]
    """The page of each definition that has one."""

    def link(self, definition: str) -> str:
        return self.pages.get(definition) or f"#{self.anchors[definition]}"

    @property
    def title(self) -> str:
        return SIDE_TITLES[self.side]

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {name: f"{self.side}-{number}" for number, name in enumerate(self.definitions, 1)}


@dataclass(frozen=True)
class SubjectView:
    subject: Subject
    name: str
    """The subject's, or for a single schema its contract's."""
    page: str

    @cached_property
    def _roots(self) -> dict[str, Field]:
        return {side: describe(schema) for side, schema in self.subject.schemas.items()}

    @property
    def description(self) -> str:
        value = self._roots.get("value")
        text = value.description if value else self.subject.metadata.get("description")
        return text if isinstance(text, str) else ""

    @property
    def summary(self) -> str:
        return first_paragraph(self.description)

    @property
    def search_words(self) -> str:
        """What the filter looks in."""
        fields = (f.name for root in self._roots.values() for f in root.children if f.is_property)
        return " ".join([self.name, self.title, self.description, *fields]).lower()

    @property
    def badges(self) -> list[tuple[str, str]]:
        """The annotations that the subject states, each with its tone."""
        annotations = self.subject.metadata.get("annotations")
        if not isinstance(annotations, dict):
            return []
        hints = {(key, value) for key, value in annotations.items() if isinstance(value, bool)}
        return [badge for hint, badge in _HINTS.items() if hint in hints] + [
            (f"{key}: {compact_json(value)}", "plain")
            for key, value in annotations.items()
            if key != "title" and not (isinstance(value, bool) and (key, value) in _HINTS)
        ]

    @property
    def title(self) -> str:
        holders = (self.subject.metadata, self.subject.metadata.get("annotations"))
        titles = (holder.get("title") for holder in holders if isinstance(holder, Mapping))
        return next((title for title in titles if isinstance(title, str)), "")

    @property
    def other_metadata(self) -> dict[str, Json]:
        shown = ("name", "title", "description", "annotations")
        return {key: value for key, value in self.subject.metadata.items() if key not in shown}

    def sides(self, pages: Mapping[str, str]) -> Iterator[SideView]:
        for side, schema in self.subject.schemas.items():
            names = _local_definitions(schema, pages)
            definitions = {name: describe(schema.at(schema.definitions[name])) for name in names}
            yield SideView(side, self.subject.written[side], self._roots[side], definitions, pages)


def _local_definitions(schema: Schema, pages: Container[str]) -> list[str]:
    def used_by(name: str) -> Iterable[str]:
        return referenced_names(schema.definitions[name])

    starts = (name for name in referenced_names(schema.root) if name not in pages)
    return sorted(reachable(starts, used_by, stop=pages.__contains__))
