"""How an operation splits a long list into pages."""

from typing import Literal, TypedDict

PagingStyle = Literal["link", "url", "cursor", "last_item", "page", "offset"]


class Paging(TypedDict):
    """The way from one page to the next. A path is the keys that lead to a member of a page.

    `link` follows the `Link` header, and `url` a URL in the page. The other styles set
    `parameter`: `cursor` to a member of the page, `last_item` to a member of its last item, `page`
    to the next number, and `offset` to the count of the items before.
    """

    style: PagingStyle
    items: list[str]
    """The path of the list, which is empty if the page is the list itself."""
    parameter: str
    """A side's name, such as `query after`, or `body NAME` for a field of the body."""
    next: list[str] | None
    """The path of the URL or the cursor. For `last_item`, it starts at that item."""
    more: list[str] | None
    """The path of a boolean that is false on the last page."""
    total: list[str] | None
    """The path of the count of all items."""
    total_pages: list[str] | None
    first: int
    """The number of the first page, or the offset of the first item."""
    size: str
    """The parameter that sets the length of a page, if there is one."""
