"""Goes through the pages of a list, and asks for each only when it is needed."""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import httpx2
from pydantic import MISSING, BaseModel

from ....serialising.paging import Paging
from .calls import Call

_Page = TypeVar("_Page")
_Item = TypeVar("_Item")


class Pages(Generic[_Page, _Item]):
    """The pages of a list. Each iteration starts again from the first."""

    def __init__(self, fetch: Callable[[], Iterator[_Page]], path: Sequence[str]) -> None:
        self._fetch = fetch
        self._path = path

    def __iter__(self) -> Iterator[_Page]:
        return self._fetch()

    def items(self) -> Iterator[_Item]:
        """Give the items of all the pages."""
        for page in self:
            yield from _list_items(page, self._path)


class AsyncPages(Generic[_Page, _Item]):
    """The pages of a list. Each iteration starts again from the first."""

    def __init__(self, fetch: Callable[[], AsyncIterator[_Page]], path: Sequence[str]) -> None:
        self._fetch = fetch
        self._path = path

    def __aiter__(self) -> AsyncIterator[_Page]:
        return self._fetch()

    async def items(self) -> AsyncIterator[_Item]:
        """Give the items of all the pages."""
        async for page in self:
            for item in _list_items(page, self._path):
                yield item


class PageWalk:
    """One pass through a list. `call` gets the next page, and is None after the last."""

    def __init__(self, call: Call, paging: Paging) -> None:
        self.call: Call | None = call
        self._first_call = call
        self._paging = paging
        self._visited: set[str] = set()
        self._previous_items: list[Any] | None = None
        self._has_links = paging["style"] == "link"
        self._items_seen = 0
        self._pages_seen = 0

    def advance(self, response: httpx2.Response) -> bool:
        """Move past a page. Give False if it only shows that the list has ended."""
        page = None
        with suppress(ValueError):
            page = response.json()
        items = _list_items(page, self._paging["items"])

        is_counted = self._paging["style"] in ("page", "offset", "last_item")
        is_first = self._previous_items is None
        # Past the end, some servers give an empty page, and others the last page again.
        if is_counted and not is_first and items in ([], self._previous_items):
            self.call = None
            return False

        self._previous_items = items
        self._items_seen += len(items)
        self._pages_seen += 1
        self.call = self._find_next(response, page, items)
        return True

    def _find_next(self, response: httpx2.Response, page: Any, items: list[Any]) -> Call | None:
        link = _find_next_link(response)
        if link:
            self._has_links = True
            return self._follow(link)
        if self._has_links or _find_member(page, self._paging["more"]) is False:
            return None

        style = self._paging["style"]
        if style in ("url", "cursor"):
            # A page may be empty while the list goes on.
            pointer = _find_member(page, self._paging["next"])
            if not pointer:
                return None
            if style == "url" or str(pointer).startswith(("http://", "https://")):
                return self._follow(str(pointer))
            return self._continue_at(pointer)

        if not items:
            return None
        if style == "last_item":
            return self._continue_at(_find_member(items[-1], self._paging["next"]))
        return self._count_on(page)

    def _count_on(self, page: Any) -> Call | None:
        """A short page is not taken for the last, since a server may cap the size asked for."""
        paging = self._paging
        start = self._read_start()
        skipped = start - paging["first"]
        total = _find_member(page, paging["total"])
        if paging["style"] == "offset":
            if _has_reached(skipped + self._items_seen, total):
                return None
            return self._continue_at(start + self._items_seen)

        total_pages = _find_member(page, paging["total_pages"])
        if _has_reached(skipped + self._pages_seen, total_pages):
            return None
        if _has_reached(self._items_seen, total):
            return None
        return self._continue_at(start + self._pages_seen)

    def _read_start(self) -> int:
        """Give the page or the offset at which the caller began."""
        key = self._paging["parameter"]
        values = self._first_call.values
        start = values.get(key)
        if key.startswith("body "):
            start = _find_member(self._read_body(), [key.removeprefix("body ")])
        if start is None or start is MISSING:
            return self._paging["first"]
        return int(start)

    def _follow(self, link: str) -> Call | None:
        if not self._visit(link):
            return None
        first = self._first_call
        call = Call(first.route, first.settings, first.values)
        call.link = link
        return call

    def _continue_at(self, position: Any) -> Call | None:
        if position is None or not self._visit(str(position)):
            return None
        first = self._first_call
        key = self._paging["parameter"]
        changes = {key: position}
        if key.startswith("body "):
            body = {**self._read_body(), key.removeprefix("body "): position}
            changes = {"body": body, "fields": MISSING}
        return Call(first.route, first.settings, {**first.values, **changes}, unchecked=key)

    def _read_body(self) -> Mapping[str, Any]:
        values = self._first_call.values
        for body in (values.get("body"), values.get("fields")):
            if isinstance(body, BaseModel):
                return body.model_dump(exclude_unset=True)
            if isinstance(body, Mapping):
                return body
        return {}

    def _visit(self, position: str) -> bool:
        """Some servers end a list by giving the same cursor again."""
        is_new = position not in self._visited
        self._visited.add(position)
        return is_new


def _find_next_link(response: httpx2.Response) -> str | None:
    for link in response.links.values():
        if "next" in link.get("rel", "").lower().split():
            return link["url"]
    return None


def _has_reached(count: int, total: object) -> bool:
    return isinstance(total, int) and count >= total


def _list_items(page: object, path: Sequence[str]) -> list[Any]:
    items = _find_member(page, path)
    if not isinstance(items, list):
        return []
    return items


def _find_member(value: Any, path: Sequence[str] | None) -> Any:
    """Follow names on the wire through dicts and models. Give None where one is absent."""
    if path is None:
        return None
    for name in path:
        if isinstance(value, BaseModel):
            value = _list_members(value)
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def _list_members(model: BaseModel) -> dict[str, Any]:
    members = dict(model.model_extra or {})
    for attribute, field in type(model).model_fields.items():
        members[field.alias or attribute] = getattr(model, attribute, None)
    return members
