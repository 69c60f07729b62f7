"""Writes the nested lists of fields. A large contract has many, so each row is written once."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from stipula.contract.http import Parameter
from stipula.render.escape import visible
from stipula.render.site.facts import Fact
from stipula.render.site.fields import Field, Fields, Shape, ShapeReader
from stipula.render.site.operations import read_parameter
from stipula.render.site.outlines import Branch, Outline
from stipula.render.site.prose import render_prose
from stipula.render.site.slugs import slug_of
from stipula.render.site.type_names import TypeName
from stipula.render.wording import plural
from stipula.schema.linked import OPEN_COPY
from stipula.stack import stack_safe

# A list of up to this many fields starts with all its parts open.
_FEW_FIELDS = 40
_NOT_LETTERS = re.compile(r"[\W_]+")


class FieldList(NamedTuple):
    html: Markup
    left_out: Mapping[str, Shape]
    """The definitions that have no page and found no room, by their names. It links to these."""
    is_small: bool = False


class Appended(NamedTuple):
    """A definition that stands at the end of a page."""

    name: str
    anchor: str
    shape: Shape
    scope: str


class FieldWriter:
    """Writes the fields of one contract. `pages` has the address of each definition with a page."""

    def __init__(self, pages: Mapping[str, str], *, keeps_lines: bool) -> None:
        self._pages = pages
        self._keeps_lines = keeps_lines
        self._items: dict[int, list[str]] = {}
        self._write_row = cache(self._write_row_anew)
        self._write_details = cache(self._write_details_anew)
        self.write_type = cache(self._write_type_anew)
        self.write_fields = cache(self._write_fields_anew)
        self.shared: dict[Hashable, tuple[str, dict[str, Appended]]] = {}
        """Each piece that several pages have, with the definitions that must follow it."""

    def write_parameters(self, parameters: Sequence[Field], scope: str) -> FieldList:
        rows = []
        left_out: dict[str, Shape] = {}
        for parameter in parameters:
            inner = self.write_fields(parameter.shape, scope)
            left_out |= inner.left_out
            rows.append(f"<li>{self._write_row(parameter)}{inner.html}</li>\n")
        return FieldList(Markup(f'<ul class="fields">{"".join(rows)}</ul>'), left_out)

    def write_head(self, shape: Shape, *, with_description: bool) -> Markup:
        """Write what is said of a whole value, above its fields."""
        title = _write_title(shape, "")
        html = f'<p class="shape">{self.write_type(shape.type)}{title}</p>'
        if with_description:
            return Markup(html + self._write_details(shape))
        return Markup(html + _write_facts(shape.facts))

    def _write_fields_anew(self, shape: Shape, scope: str) -> FieldList:
        """`scope` starts the anchors of the definitions that the page must add."""
        outline = Outline(shape)
        is_small = outline.size <= _FEW_FIELDS
        pieces: list[str] = []
        self._write_branch(outline.root, scope, is_small, pieces)
        left_out = {name: one for name, one in outline.left_out.items() if not self._page_of(name)}
        return FieldList(Markup("".join(pieces)), left_out, is_small)

    @stack_safe
    def _write_branch(self, branch: Branch, scope: str, is_small: bool, pieces: list[str]) -> None:
        """Add to `pieces`, so that no text is copied once for each level above it."""
        if not branch.fields:
            return
        items = self._write_items(branch.fields)
        pieces.append('<ul class="fields">')
        written = 0
        for index, inner in branch.branches.items():
            pieces += items[written : index + 1]
            written = index + 1
            if inner.fields:
                is_condition = branch.fields[index].role == "condition"
                is_open = is_small or len(branch.fields) <= 2 or is_condition
                pieces.append(_open_fold(inner.fields, is_open))
                self._write_branch(inner, scope, is_small, pieces)
                pieces.append("</details>")
            pieces.append(self._write_rest(inner, scope))
        pieces += items[written:]
        pieces.append("</ul>")

    def _write_items(self, fields: Fields) -> list[str]:
        """Leave each item open for its nested fields. HTML closes it at the next one."""
        if id(fields) not in self._items:
            self._items[id(fields)] = [f"\n<li>{self._write_row(field)}" for field in fields]
        return self._items[id(fields)]

    def _write_rest(self, branch: Branch, scope: str) -> str:
        """Say where the fields are that a branch does not show."""
        if branch.repeats:
            return '<p class="rest">Its fields repeat those above.</p>'
        if not branch.left_out:
            return ""
        links = []
        for name in branch.left_out:
            address = self._page_of(name) or f"#{_anchor_of(name, scope)}"
            links.append(f'<a href="{address}">{_text(name.removesuffix(OPEN_COPY))}</a>')
        return f'<p class="rest">See the fields of {", ".join(links)}.</p>'

    def _write_row_anew(self, field: Field) -> str:
        shape = field.shape
        if field.role == "property":
            html = f'<code class="name">{_text(field.name)}</code>'
        else:
            html = f"<em>{_text(field.name)}</em>"
        if field.role != "condition" or not shape.fields:
            html += f" {self.write_type(shape.type)}"
        if field.is_required:
            html += ' <span class="required">required</span>'
        html += _write_title(shape, field.name)
        if field.description and field.description not in shape.descriptions:
            html += self._write_description(field.description)
        return html + self._write_details(shape, field.facts)

    def _write_details_anew(self, shape: Shape, own_facts: tuple[Fact, ...] = ()) -> str:
        descriptions = "".join(map(self._write_description, shape.descriptions))
        return descriptions + _write_facts([*own_facts, *shape.facts])

    def _write_description(self, text: str) -> str:
        return f'<div class="markdown">{render_prose(text, keeps_lines=self._keeps_lines)}</div>'

    def _write_type_anew(self, name: TypeName) -> str:
        words = []
        for word in name:
            if word.is_definition and word.text in self._pages:
                words.append(f'<a href="{self._pages[word.text]}">{_text(word.text)}</a>')
            else:
                words.append(_text(word.text))
        return f'<code class="type">{"".join(words)}</code>'

    def _page_of(self, definition: str) -> str | None:
        return self._pages.get(definition.removesuffix(OPEN_COPY))


class PageFields:
    """Writes the fields on one page, and notes the definitions that must follow them there."""

    def __init__(self, writer: FieldWriter, reader: ShapeReader) -> None:
        self._writer = writer
        self._reader = reader
        self._appendix: dict[str, Appended] = {}

    def of_shape(self, shape: Shape, scope: str) -> Markup:
        """`scope` is the side's direction, since a name may mean another schema in each."""
        return self._note(self._writer.write_fields(shape, scope), scope)

    def of_parameters(self, parameters: Iterable[Parameter], scope: str) -> Markup:
        fields = [read_parameter(parameter, self._reader) for parameter in parameters]
        return self.of_rows(fields, scope)

    def of_rows(self, fields: Sequence[Field], scope: str) -> Markup:
        return self._note(self._writer.write_parameters(fields, scope), scope)

    def share(self, key: Hashable, caller: Callable[[], str]) -> str:
        """Write the body of a template's `call` block once for all pages that give this key."""
        if key not in self._writer.shared:
            others = self._appendix
            self._appendix = {}
            self._writer.shared[key] = (caller(), self._appendix)
            self._appendix = others
        html, appended = self._writer.shared[key]
        self._appendix |= appended
        return html

    def list_appendix(self) -> Iterator[Appended]:
        """List the definitions that were left out, and those which writing these leaves out."""
        listed: set[str] = set()
        while len(listed) < len(self._appendix):
            waiting = [one for one in self._appendix.values() if one.anchor not in listed]
            listed.update(one.anchor for one in waiting)
            yield from waiting

    def _note(self, written: FieldList, scope: str) -> Markup:
        for name, shape in written.left_out.items():
            anchor = _anchor_of(name, scope)
            self._appendix.setdefault(anchor, Appended(name, anchor, shape, scope))
        return written.html


def _anchor_of(definition: str, scope: str) -> str:
    return f"{scope}-{slug_of(definition)}"


def _open_fold(fields: Fields, is_open: bool) -> str:
    count = fields.property_count
    label = plural(count, "field")
    if not count:
        label = "Details"
    if is_open:
        return f"<details open><summary>{label}</summary>"
    return f"<details><summary>{label}</summary>"


def _write_title(shape: Shape, name: str) -> str:
    """Leave out a title that only respells the name of its field or type, as pydantic's do."""
    title = shape.title
    if not title:
        return ""
    told = [name, *shape.references]
    if _keep_letters(title) in map(_keep_letters, told):
        return ""
    return f' <span class="title">{_text(title)}</span>'


def _keep_letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


def _write_facts(facts: Sequence[Fact]) -> str:
    if not facts:
        return ""
    spans = []
    for fact in dict.fromkeys(facts):
        values = [f"<code>{_text(value)}</code>" for value in fact.values]
        spans.append(f"<span>{' '.join([_text(fact.label), *values])}</span>")
    return f'<div class="facts">{" ".join(spans)}</div>'


@lru_cache(maxsize=32768)
def _text(text: str) -> str:
    """Every text of a contract passes through here or through `render_prose`."""
    return str(escape(visible(text)))
