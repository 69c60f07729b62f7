"""Finds how an operation splits its list into pages: as the document says, or by convention."""

import re
from collections.abc import Iterable
from typing import NamedTuple, get_args

from stipula.contract.http import Content, Operation, Response
from stipula.documents.json_types import JsonValue
from stipula.documents.pointers import from_pointer
from stipula.schema.cursor import SchemaCursor
from stipula.schema.linked import Schema
from stipula.serialising.paging import Paging, PagingStyle

EXTENSION = "x-stipula-paging"

# Names are compared in lower case and without punctuation. In each list, earlier ones win.
_ITEMS = ["data", "items", "results", "value", "values", "records", "content", "entries", "nodes"]
_NEXT_URLS = [
    *["nextpageuri", "nextpageurl", "nexturl", "nexturi", "nextlink", "nextpagelink"],
    *["odatanextlink", "nexthref"],
]
_CURSOR_PARAMETERS = [
    *["cursor", "pagecursor", "startcursor", "nextcursor", "pagetoken", "nextpagetoken"],
    *["nexttoken", "paginationtoken", "continuationtoken", "continuation", "continue", "marker"],
    *["after", "pageafter", "afterid", "startingafter", "next"],
]
_NEXT_CURSORS = [
    *["nextcursor", "nextpagecursor", "nextpagetoken", "nexttoken", "nextcontinuationtoken"],
    *["nextmarker", "endcursor", "nextpage", "nextoffset", "next"],
]
_LAST_ITEM_PARAMETERS = ["startingafter", "after", "afterid"]
_PAGE_PARAMETERS = ["page", "pagenumber", "pagenum", "pageno", "pageindex"]
_OFFSET_PARAMETERS = ["offset", "pageoffset", "skip", "startat"]
_SIZE_PARAMETERS = [
    *["limit", "pagesize", "perpage", "maxresults", "pagelimit", "size", "top", "count", "take"],
]
_MORE = ["hasmore", "hasnext", "hasnextpage", "more", "istruncated"]
# `count` is left out, since it is as often the length of one page.
_TOTALS = ["total", "totalcount", "totalitems", "totalresults", "totalelements", "totalrecords"]
_TOTAL_PAGES = ["totalpages", "pagecount", "pages"]

_DEEPEST_PATH = 3
_EXTENSION_KEYS = ("style", "items", "parameter", "next", "more", "total", "totalPages", "first")
_NEEDED_KEYS: dict[PagingStyle, tuple[str, ...]] = {
    "link": (),
    "url": ("next",),
    "cursor": ("parameter", "next"),
    "last_item": ("parameter", "next"),
    "page": ("parameter",),
    "offset": ("parameter",),
}


class _Member(NamedTuple):
    """A property of a page, or an input of the operation.

    `name` is simplified. An input's `path` has one step, such as `query after`.
    """

    name: str
    path: list[str]
    value: SchemaCursor


def find_paging(operation: Operation) -> Paging | None:
    """Work out how an operation is paged, or return None if it is not.

    Raises `InputError` if its `x-stipula-paging` is faulty.
    """
    written = operation.metadata.get(EXTENSION)
    if written is False:
        return None
    if written is not None:
        return _read_extension(operation, written)
    if operation.method not in ("GET", "POST", "QUERY"):
        return None

    for status, response in operation.responses.items():
        content = _find_json(response.content.values())
        if status in ("200", "206", "2XX") and content and content.side.schema:
            return _recognise(operation, response, content.side.schema)
    return None


def find_list(schema: Schema) -> list[str] | None:
    """Give the path of the list that a response is about, which is empty if it is that list."""
    page = SchemaCursor.of(schema)
    return _path_of(_find_items(page, _list_page_members(page)))


def counts_pages(paging: Paging) -> bool:
    """Tell whether the paging's parameter takes the number of a page, whatever its style."""
    name = simplify_name(paging["parameter"].partition(" ")[2])
    return paging["style"] == "page" or name in _PAGE_PARAMETERS


def _find_json(contents: Iterable[Content]) -> Content | None:
    for content in contents:
        if content.syntax == "json" or content.media_type == "*/*":
            return content
    return None


def _recognise(operation: Operation, response: Response, schema: Schema) -> Paging | None:
    """Tell the style from the usual names of the inputs and of the page's properties."""
    page = SchemaCursor.of(schema)
    inputs = _list_inputs(operation)
    if not inputs and "link" not in response.headers and has_type(page, "array"):
        return None
    members = _list_page_members(page)
    items = _find_items(page, members)
    if items is None:
        return None

    paging = Paging(
        style="link",
        items=items.path,
        parameter="",
        next=None,
        more=_path_of(_find(members, _MORE, "boolean")),
        total=_path_of(_find(members, _TOTALS, "integer")),
        total_pages=_path_of(_find(members, _TOTAL_PAGES, "integer")),
        first=0,
        size=_key_of(_find(inputs, _SIZE_PARAMETERS)),
    )
    is_found = (
        _recognise_cursor(paging, members, inputs)
        or _recognise_last_item(paging, items, inputs)
        or _recognise_count(paging, inputs)
    )
    # A client follows a URL where it can. The parameter stays, since a mock writes URLs with it.
    if _recognise_url(paging, members):
        return paging
    if "link" in response.headers and paging["style"] != "url":
        paging["style"] = "link"
        return paging
    if is_found:
        return paging
    return None


def _recognise_url(paging: Paging, members: list[_Member]) -> bool:
    """Look for the next page's URL in the page, and note it in `paging` if there is one."""
    url = _find(members, _NEXT_URLS, "string")
    for member in members:
        # HAL has `_links.next.href`, and JSON:API `links.next`.
        names = [simplify_name(name) for name in member.path]
        is_link = names[-2:] in (["next", "href"], ["links", "next"])
        is_uri = any(part.get("format") in ("uri", "url") for part in member.value.nodes)
        is_next = member.name in ("next", "nextpage")
        if url is None and has_type(member.value, "string") and (is_link or (is_next and is_uri)):
            url = member
    if url is None:
        return False
    paging["style"] = "url"
    paging["next"] = url.path
    return True


def _recognise_cursor(paging: Paging, members: list[_Member], inputs: list[_Member]) -> bool:
    """Look for a cursor and the parameter that takes it, and note them in `paging`."""
    parameter = _find(inputs, _CURSOR_PARAMETERS)
    cursor = _find(members, _NEXT_CURSORS, "string", "integer")
    if parameter and cursor is None:
        # Some pages hold the next value under the parameter's own name.
        cursor = _find(members, [parameter.name, "cursor"], "string")
    if cursor is None:
        return False

    if parameter is None and cursor.name == "nextoffset":
        parameter = _find(inputs, _OFFSET_PARAMETERS)
    elif parameter is None and (cursor.name == "nextpage" or has_type(cursor.value, "integer")):
        parameter = _find(inputs, _PAGE_PARAMETERS)
        if parameter:
            paging["first"] = _find_first_page(parameter.value)

    if parameter:
        paging["style"] = "cursor"
        paging["parameter"] = _key_of(parameter)
    elif cursor.name in ("next", "nextpage") and has_type(cursor.value, "string"):
        # No parameter could take it, so it is a URL.
        _recognise_count(paging, inputs)
        paging["style"] = "url"
    else:
        return False
    paging["next"] = cursor.path
    return True


def _recognise_last_item(paging: Paging, items: _Member, inputs: list[_Member]) -> bool:
    """Look for a parameter that takes the last item's id, and note it in `paging`."""
    parameter = _find(inputs, _LAST_ITEM_PARAMETERS)
    # Without the flag, `after` may as well be a date.
    if parameter is None or paging["more"] is None:
        return False
    if "id" not in items.value.child(0).names:
        return False
    paging["style"] = "last_item"
    paging["parameter"] = _key_of(parameter)
    paging["next"] = ["id"]
    return True


def _recognise_count(paging: Paging, inputs: list[_Member]) -> bool:
    """Look for a page number or an offset among the inputs, and note it in `paging`."""
    parameter = _find(inputs, _PAGE_PARAMETERS, "integer", "number")
    if parameter:
        paging["style"] = "page"
        paging["first"] = _find_first_page(parameter.value)
    else:
        parameter = _find(inputs, _OFFSET_PARAMETERS, "integer", "number")
        if parameter is None:
            return False
        paging["style"] = "offset"
    paging["parameter"] = _key_of(parameter)
    return True


def _find_first_page(parameter: SchemaCursor) -> int:
    for keyword in ("default", "minimum"):
        for part in parameter.nodes:
            if part.get(keyword) in (0, 1):
                return int(part[keyword])
    return 1


def _list_inputs(operation: Operation) -> list[_Member]:
    """List the query parameters, and then the fields of the body."""
    inputs = []
    for parameter in operation.parameters.values():
        schema = parameter.side.schema
        if parameter.location == "query" and schema:
            value = SchemaCursor.of(schema)
            inputs.append(_Member(simplify_name(parameter.name), [parameter.side.name], value))

    content = operation.body and _find_json(operation.body.content.values())
    if content and content.side.schema:
        body = SchemaCursor.of(content.side.schema)
        for name in body.names:
            inputs.append(_Member(simplify_name(name), [f"body {name}"], body.child(name)))
    return inputs


def _list_page_members(page: SchemaCursor) -> list[_Member]:
    """List the members outside any array, the shallowest first."""
    members = [_Member("", [], page)]
    for parent in members:
        if len(parent.path) < _DEEPEST_PATH and (not parent.path or _may_hold_paging(parent)):
            for name in parent.value.names:
                value = parent.value.child(name)
                members.append(_Member(simplify_name(name), [*parent.path, name], value))
    return members[1:]


def _may_hold_paging(member: _Member) -> bool:
    """Tell by its name whether an object describes the page, as `meta` and `links` do.

    Any other object is a part of the resource, whose own lists and links are not the page's.
    """
    holders = "meta|pag|link|cursor|next|embedded|data|result|response|info"
    return re.search(holders, member.name) is not None


def _find_items(page: SchemaCursor, members: list[_Member]) -> _Member | None:
    """Find the page's list: one with a usual name, or else of objects, or else the first."""
    if has_type(page, "array"):
        return _Member("", [], page)
    arrays = [member for member in members if has_type(member.value, "array")]
    usual = _find(arrays, _ITEMS)
    if usual:
        return usual
    for array in arrays:
        is_aside = array.name in ("errors", "warnings", "links", "included")
        if not is_aside and array.value.child(0).names:
            return array
    return next(iter(arrays), None)


def _find(members: list[_Member], names: list[str], *types: str) -> _Member | None:
    """Find a member of one of `names`. If `types` are given, it must have one of them."""
    for name in names:
        for member in members:
            if member.name == name and (not types or has_type(member.value, *types)):
                return member
    return None


def _path_of(member: _Member | None) -> list[str] | None:
    if member is None:
        return None
    return member.path


def _key_of(member: _Member | None) -> str:
    if member is None:
        return ""
    return member.path[0]


def has_type(cursor: SchemaCursor, *names: str) -> bool:
    """Tell whether some branch of a schema names one of these types."""
    for node in cursor.nodes:
        named = node.get("type", ())
        if any(name in named for name in names):
            return True
    return False


def simplify_name(name: str) -> str:
    """Spell a name so that `page_size`, `pageSize` and `page[size]` are the same."""
    return re.sub("[^a-z0-9]", "", name.lower())


def _read_extension(operation: Operation, written: JsonValue) -> Paging:
    place = operation.place.child(EXTENSION)
    styles = get_args(PagingStyle)
    if not isinstance(written, dict) or written.get("style") not in styles:
        raise place.error(f"{EXTENSION} must be false, or have a style of {', '.join(styles)}")
    style: PagingStyle = written["style"]
    for key in written:
        if key not in _EXTENSION_KEYS:
            raise place.child(key).error(
                f"the keys of {EXTENSION} are {', '.join(_EXTENSION_KEYS)}"
            )
    for key in _NEEDED_KEYS[style]:
        if key not in written:
            raise place.error(f"the style {style} needs the key {key}")
    first = written.get("first", int(style == "page"))
    if not isinstance(first, int):
        raise place.child("first").error("first must be an integer")

    def read_path(key: str) -> list[str] | None:
        pointer = written.get(key)
        if pointer is None:
            return None
        if not isinstance(pointer, str) or pointer[:1] not in ("", "/"):
            raise place.child(key).error(f"{key} must be a JSON Pointer, such as /data")
        return list(from_pointer(pointer))

    return Paging(
        style=style,
        items=read_path("items") or [],
        parameter=_find_named_input(operation, written.get("parameter")),
        next=read_path("next"),
        more=read_path("more"),
        total=read_path("total"),
        total_pages=read_path("totalPages"),
        first=first,
        size=_key_of(_find(_list_inputs(operation), _SIZE_PARAMETERS)),
    )


def _find_named_input(operation: Operation, name: JsonValue) -> str:
    if name is None:
        return ""
    for parameter in operation.parameters.values():
        if parameter.name == name:
            return parameter.side.name
    for member in _list_inputs(operation):
        if member.path == [f"body {name}"]:
            return member.path[0]
    place = operation.place.child(EXTENSION, "parameter")
    raise place.error(f"{operation.name} has no parameter or body field named {name!r}")
