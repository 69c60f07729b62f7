"""Reads a list page by page. Only parameters are taken from a reply, and never a URL."""

import re
from collections.abc import Collection
from urllib.parse import parse_qs

from stipula.documents.json_types import JsonValue
from stipula.probing.calling import Caller
from stipula.probing.plans import RequestPlan
from stipula.probing.records import Call, Record, items_of
from stipula.probing.resources import key_of
from stipula.schema.values.options import Option, Part
from stipula.schema.values.paths import leaves_of

_MOST_PAGES = 6
_LARGE_SIZES = (200, 100, 50, 25, 20)
_SIZE = re.compile(r"(page)?(limit|size)|perpage|max(results|items)|count|take|top|first")
_OFFSET = re.compile(r"(page)?(offset|skip)|start(at|index)?")
_NUMBER = re.compile(r"page(number|num|no|index)?")
_CURSOR = re.compile(r".*(cursor|token|after|marker|continuation)|next")
_NEXT_CURSOR = re.compile(r".*(next|continuation).*|(end)?cursor|after|marker")
_NEXT_LINK = re.compile(r'<([^>]*)>[^,]*\brel="?next')


class Pages:
    """Knows cursors, offsets and page numbers by the usual names of their parameters."""

    def __init__(self, caller: Caller, plan: RequestPlan, record: Record | None = None) -> None:
        self._caller = caller
        self._plan = plan
        self._record = record
        self._size = self._find_part(_SIZE)
        self._cursor = self._find_part(_CURSOR)
        self._offset = self._find_part(_OFFSET)
        self._number = self._find_part(_NUMBER)

    def _find_part(self, pattern: re.Pattern[str]) -> Part | None:
        for part in self._plan.space.parts:
            is_in_query = len(part.path) == 1 and self._plan.location_of(part.path) == "query"
            if is_in_query and pattern.fullmatch(key_of(str(part.path[0]))):
                return part
        return None

    async def read_largest(self) -> list[Call]:
        return await self.read(_LARGE_SIZES)

    async def read(self, sizes: Collection[int]) -> list[Call]:
        """Read to the end, with the first size that is allowed. A list without pages gives none."""
        if not (self._size or self._cursor or self._offset or self._number):
            return []
        size = self._choose(self._size, sizes)
        pages = [await self._caller.call(self._plan, size, self._record)]
        while pages[-1].has_succeeded and len(pages) < _MOST_PAGES:
            position = self._find_next(pages)
            if not position:
                break
            pages.append(await self._caller.call(self._plan, size + position, self._record))
        return pages

    def _find_next(self, pages: list[Call]) -> list[Option]:
        if not count_items(pages[-1:]):
            return []
        if self._cursor is not None:
            position = self._choose(self._cursor, _list_cursors(pages[-1], self._cursor))
            if position:
                return position
        if self._offset is not None:
            return self._choose(self._offset, [count_items(pages)])
        return self._choose(self._number, [len(pages) + 1])

    def _choose(self, part: Part | None, values: Collection[JsonValue]) -> list[Option]:
        for value in values:
            if part is not None and self._plan.space.fits_at(part.path, value):
                label = f"is {value}"
                if part is self._cursor:
                    label = "is that of the next page"
                return [Option(part, value, label)]
        return []


def count_items(pages: list[Call]) -> int:
    return sum(len(items_of(page.reply.get("body"))) for page in pages if page.has_succeeded)


def _list_cursors(page: Call, cursor: Part) -> list[JsonValue]:
    """List what the page gives as the cursor of the next one, bare or within a URL."""
    name = page.plan.parameters[str(cursor.path[0])].name
    given: list[JsonValue] = _NEXT_LINK.findall(page.reply["headers"].get("link", ""))
    for leaf in leaves_of([page.reply.get("body"), page.reply["headers"]]):
        is_in_item = any(isinstance(step, int) for step in leaf.path[1:])
        is_cursor = bool(leaf.value) and _NEXT_CURSOR.fullmatch(key_of(leaf.name))
        if is_cursor and leaf.value is not True and not is_in_item:
            given.append(leaf.value)
    cursors: list[JsonValue] = []
    for value in given:
        if isinstance(value, str) and "?" in value:
            cursors += parse_qs(value.partition("?")[2]).get(name, [])
        else:
            cursors.append(value)
    return cursors
