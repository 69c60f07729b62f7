"""Cuts a list into the pages that an operation describes, so that paging comes to an end."""

import math
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from stipula.calls.mock.calls import MockCall
from stipula.calls.mock.ids import find_id_name, vary_id
from stipula.calls.mock.members import find_cursor, get_member, put_member
from stipula.calls.mock.samples import Samples
from stipula.contract.http import Content
from stipula.documents.json_types import JsonArray, JsonValue
from stipula.serialising.paging import Paging
from stipula.serialising.styles import plain_text
from stipula.wire.paging import counts_pages, has_type, simplify_name
from stipula.wire.reading.values import ABSENT

LIST_LENGTH = 25

_USUAL_SIZE = 10
# Where an operation has no parameter for it, a next page's URL holds its start under this name.
_OWN_PARAMETER = "stipula-offset"
# These can say that there is no such page. Each is tried in turn until the page is valid.
_NOTHING: tuple[object, ...] = (None, ABSENT, "", 0)
_PREVIOUS = re.compile("prev(ious)?(page)?(cursor|link|token|uri|url)?")


class Page(NamedTuple):
    """The body of one page, and the headers that link it to the others."""

    value: JsonValue
    headers: dict[str, str]


class _Span(NamedTuple):
    """The part of a list that one page holds."""

    start: int
    end: int
    size: int
    total: int

    @property
    def has_more(self) -> bool:
        return self.end < self.total

    @property
    def previous_start(self) -> int:
        return max(self.start - self.size, 0)

    @property
    def page_count(self) -> int:
        return math.ceil(self.total / self.size)


class Pager:
    """Answers one call with its part of a list."""

    def __init__(self, samples: Samples, call: MockCall, paging: Paging, content: Content) -> None:
        self._samples = samples
        self._call = call
        self._paging = paging
        self._schema = content.side.readable_schema
        self._cursor = samples.cursor(content.side)

    def cut(self, model: JsonValue, items: JsonArray, *, is_short: bool = False) -> Page | None:
        """Put the items that the call asks for into `model`, which is a valid page.

        A list that `is_short` comes on one page, unless the call names a size. The result is None
        if the page would not be valid.
        """
        size = self._read_asked_size()
        if size is None:
            size = self._find_usual_size()
            if is_short:
                size = max(size, len(items))
        start = min(max(self._read_start(items, size), 0), len(items))
        span = _Span(start, min(start + size, len(items)), size, len(items))
        page = put_member(model, self._paging["items"], items[span.start : span.end])
        page = self._describe(page, span, items)
        if page is ABSENT:
            return None
        if self._paging["style"] != "link":
            return Page(page, {})

        links = [f'<{self._write_url(0, size)}>; rel="first"']
        if span.has_more:
            links.insert(0, f'<{self._write_url(span.end, size)}>; rel="next"')
        if span.start:
            links.append(f'<{self._write_url(span.previous_start, size)}>; rel="prev"')
        return Page(page, {"link": ", ".join(links)})

    def _read_asked_size(self) -> int | None:
        """Return the page size that the call names. A size of 0 counts as none."""
        return _read_integer(self._call.find_input(self._paging["size"])) or None

    def _find_usual_size(self) -> int:
        side = self._call.operation.sides.get(self._paging["size"])
        if side is not None:
            for node in self._samples.cursor(side).nodes:
                default = _read_integer(node.get("default"))
                if default:
                    return default
        return _USUAL_SIZE

    def _read_start(self, items: JsonArray, size: int) -> int:
        """Return the index of the first item that the call asks for."""
        paging = self._paging
        position = self._call.find_input(paging["parameter"])
        if position in (None, ""):
            return _read_integer(dict(self._read_query()).get(_OWN_PARAMETER)) or 0

        if paging["style"] == "last_item":
            ids = [plain_text(get_member(item, paging["next"] or [])) for item in items]
            if plain_text(position) in ids:
                # Of two items with one id the later counts, or paging would go round for ever.
                return len(ids) - ids[::-1].index(plain_text(position))
        number = _read_integer(position)
        if number is None or paging["style"] == "last_item":
            # The cursor is not one of ours, so it gets the last page.
            return (len(items) - 1) // size * size
        if counts_pages(paging):
            return (number - paging["first"]) * size
        return number - paging["first"]

    def _write_position(self, start: int, size: int) -> int:
        if counts_pages(self._paging):
            return self._paging["first"] + start // size
        return self._paging["first"] + start

    def _write_url(self, start: int, size: int) -> str:
        location, _, name = self._paging["parameter"].partition(" ")
        position = self._write_position(start, size)
        if location != "query" or self._paging["style"] == "last_item":
            name = _OWN_PARAMETER
            position = start
        ours = (name, self._paging["parameter"].partition(" ")[2])
        fields = [field for field in self._read_query() if field[0] not in ours]
        request = self._call.request
        path = request.target.partition("?")[0]
        query = urlencode([*fields, (name, position)], errors="surrogateescape")
        return f"http://{request.header('host') or 'localhost'}{path}?{query}"

    def _read_query(self) -> list[tuple[str, str]]:
        query = self._call.request.target.partition("?")[2]
        return parse_qsl(query, keep_blank_values=True, errors="surrogateescape")

    def _describe(self, page: Any, span: _Span, items: JsonArray) -> Any:
        """Make the members around the list true of this page. Give `ABSENT` if it is not valid."""
        paging = self._paging
        page = put_member(page, paging["more"], span.has_more)
        page = put_member(page, paging["total"], span.total)
        page = put_member(page, paging["total_pages"], span.page_count)
        if paging["style"] != "last_item" and paging["next"] is not None:
            page = self._put_first_valid(page, paging["next"], self._list_pointers(span))
        if not self._samples.fits(self._schema, page):
            return ABSENT

        for path in _list_paths(page, paging["items"]):
            if path not in (paging["next"], paging["total"]):
                values = self._suggest_values(simplify_name(path[-1]), span, items)
                page = self._put_first_valid(page, path, values)
        return page

    def _list_pointers(self, span: _Span) -> tuple[object, ...]:
        """List what may point to the next page, or say that there is none, the best first."""
        if not span.has_more:
            return _NOTHING
        if self._paging["style"] == "url":
            return (self._write_url(span.end, span.size),)
        position = self._write_position(span.end, span.size)
        if has_type(find_cursor(self._cursor, self._paging["next"] or []), "integer"):
            return (position,)
        return (str(position),)

    def _suggest_values(self, name: str, span: _Span, items: JsonArray) -> tuple[object, ...]:
        """Give what a member of a page may hold, if its simplified name is a usual one."""
        shown = items[span.start : span.end]
        match name:
            case "page" | "number" | "pagenumber" | "currentpage":
                if counts_pages(self._paging):
                    return (self._write_position(span.start, span.size),)
                return (span.start // span.size + 1,)
            case "limit" | "size" | "pagesize" | "perpage":
                return (span.size,)
            case "offset" | "startat":
                return (span.start,)
            case "count":
                return (span.total,)
            case "numberofelements":
                return (len(shown),)
            case "first":
                return (not span.start,)
            case "last" | "islast":
                return (not span.has_more,)
            case "hasprevious" | "hasprev" | "haspreviouspage":
                return (bool(span.start),)
            case "firstid" if shown:
                return (get_member(shown[0], ["id"]),)
            case "lastid" if shown:
                return (get_member(shown[-1], ["id"]),)
        return self._suggest_neighbour(name, span)

    def _suggest_neighbour(self, name: str, span: _Span) -> tuple[object, ...]:
        """Give what a member may hold that points to the page before or after this one."""
        if name in ("nextpageuri", "nextpageurl"):
            if not span.has_more:
                return _NOTHING
            return (self._write_url(span.end, span.size),)
        if not _PREVIOUS.fullmatch(name):
            return ()
        if not span.start:
            return _NOTHING
        if self._paging["style"] == "url":
            return (self._write_url(span.previous_start, span.size),)
        position = self._write_position(span.previous_start, span.size)
        return (str(position), position)

    def _put_first_valid(self, page: Any, path: list[str], values: tuple[object, ...]) -> Any:
        for value in values:
            changed = put_member(page, path, value)
            if self._samples.fits(self._schema, changed):
                return changed
        # A link of HAL is an object, which is left out as a whole.
        if values is _NOTHING and path[-1:] == ["href"]:
            return self._put_first_valid(page, path[:-1], values)
        return page


def lengthen(items: JsonArray) -> JsonArray:
    """Fill a list with copies of its items under new ids, so that it has several pages."""
    if not items or not all(isinstance(item, dict) for item in items):
        return items
    id_name = find_id_name("id", items[0])
    if id_name is None or not isinstance(items[0][id_name], int | str):
        return items
    # The new numbers start high, so that they are not those of the items that are there.
    longer = list(items)
    for index in range(len(items), LIST_LENGTH):
        new_id = vary_id(items[0][id_name], 100 + index)
        longer.append({**items[index % len(items)], id_name: new_id})
    return longer


def _list_paths(page: JsonValue, items: list[str]) -> list[list[str]]:
    """List the plain members of a page, and those of the objects directly in it."""
    if not isinstance(page, dict):
        return []
    paths = []
    for name, member in page.items():
        if isinstance(member, dict):
            paths += [[name, inner] for inner in member]
        else:
            paths.append([name])
    return [path for path in paths if path != items]


def _read_integer(value: JsonValue) -> int | None:
    text = plain_text(value)
    if not text.isascii() or not text.isdecimal() or len(text) > 18:
        return None
    return int(text)
