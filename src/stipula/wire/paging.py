"""Finds how an operation splits its list into pages: as the document says, or by convention."""

import re
from collections.abc import Iterable
from typing import NamedTuple, get_args

from stipula.contract.http import Content, Operation, Response
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.documents.pointers import from_pointer
from stipula.schema.applicators import in_place_subschemas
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


class _Value:
    """What a schema says of one value, through its references and unions."""

    def __init__(self, schema: Schema, nodes: Iterable[JsonValue]) -> None:
        self._schema = schema
        self.parts: list[JsonObject] = []
        for node in nodes:
            self.parts += in_place_subschemas(node, schema.definitions, ("allOf", "anyOf", "oneOf"))

    def has_type(self, name: str) -> bool:
        return any(name in part.get("type", ()) for part in self.parts)

    def list_members(self) -> dict[str, "_Value"]:
        nodes: dict[str, list[JsonValue]] = {}
        for part in self.parts:
            for name, node in part.get("properties", {}).items():
                nodes.setdefault(name, []).append(node)
        return {name: _Value(self._schema, each) for name, each in nodes.items()}

    def find_item(self) -> "_Value":
        return _Value(self._schema, [part.get("items") for part in self.parts])


class _Member(NamedTuple):
    """A member of a page, or an input of the operation, whose path is then its key alone."""

    name: str
    path: list[str]
    value: _Value


def find_paging(operation: Operation) -> Paging | None:
    """Give None for an operation without pages. Raises `InputError` for a faulty extension."""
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


def _find_json(contents: Iterable[Content]) -> Content | None:
    for content in contents:
        if content.syntax == "json" or content.media_type == "*/*":
            return content
    return None


def _recognise(operation: Operation, response: Response, schema: Schema) -> Paging | None:
    page = _Value(schema, [schema.root])
    inputs = _list_inputs(operation)
    if not inputs and "link" not in response.headers and page.has_type("array"):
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
        _recognise_url(paging, members)
        or _recognise_cursor(paging, members, inputs)
        or _recognise_last_item(paging, items, inputs)
        or _recognise_count(paging, inputs)
    )
    if "link" in response.headers and paging["style"] != "url":
        # The parameter stays, since a mock needs it to write the links.
        paging["style"] = "link"
        return paging
    if is_found:
        return paging
    return None


def _recognise_url(paging: Paging, members: list[_Member]) -> bool:
    url = _find(members, _NEXT_URLS, "string")
    for member in members:
        # HAL has `_links.next.href`, and JSON:API `links.next`.
        names = [_simplify(name) for name in member.path]
        is_link = names[-2:] in (["next", "href"], ["links", "next"])
        is_uri = any(part.get("format") in ("uri", "url") for part in member.value.parts)
        is_next = member.name in ("next", "nextpage")
        if url is None and member.value.has_type("string") and (is_link or (is_next and is_uri)):
            url = member
    if url is None:
        return False
    paging["style"] = "url"
    paging["next"] = url.path
    return True


def _recognise_cursor(paging: Paging, members: list[_Member], inputs: list[_Member]) -> bool:
    parameter = _find(inputs, _CURSOR_PARAMETERS)
    cursor = _find(members, _NEXT_CURSORS, "string", "integer")
    if parameter and cursor is None:
        # Some pages hold the next value under the parameter's own name.
        cursor = _find(members, [parameter.name, "cursor"], "string")
    if cursor is None:
        return False

    if parameter is None and cursor.name == "nextoffset":
        parameter = _find(inputs, _OFFSET_PARAMETERS)
    elif parameter is None and (cursor.name == "nextpage" or cursor.value.has_type("integer")):
        parameter = _find(inputs, _PAGE_PARAMETERS)

    if parameter:
        paging["style"] = "cursor"
        paging["parameter"] = _key_of(parameter)
    elif cursor.name in ("next", "nextpage") and cursor.value.has_type("string"):
        # No parameter could take it, so it is a URL.
        paging["style"] = "url"
    else:
        return False
    paging["next"] = cursor.path
    return True


def _recognise_last_item(paging: Paging, items: _Member, inputs: list[_Member]) -> bool:
    parameter = _find(inputs, _LAST_ITEM_PARAMETERS)
    # Without the flag, `after` may as well be a date.
    if parameter is None or paging["more"] is None:
        return False
    if "id" not in items.value.find_item().list_members():
        return False
    paging["style"] = "last_item"
    paging["parameter"] = _key_of(parameter)
    paging["next"] = ["id"]
    return True


def _recognise_count(paging: Paging, inputs: list[_Member]) -> bool:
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


def _find_first_page(parameter: _Value) -> int:
    for keyword in ("default", "minimum"):
        for part in parameter.parts:
            if part.get(keyword) in (0, 1):
                return int(part[keyword])
    return 1


def _list_inputs(operation: Operation) -> list[_Member]:
    """List the query parameters, and then the fields of the body."""
    inputs = []
    for parameter in operation.parameters.values():
        schema = parameter.side.schema
        if parameter.location == "query" and schema:
            value = _Value(schema, [schema.root])
            inputs.append(_Member(_simplify(parameter.name), [parameter.side.name], value))

    content = operation.body and _find_json(operation.body.content.values())
    if content and content.side.schema:
        body = _Value(content.side.schema, [content.side.schema.root])
        for name, value in body.list_members().items():
            inputs.append(_Member(_simplify(name), [f"body {name}"], value))
    return inputs


def _list_page_members(page: _Value) -> list[_Member]:
    """List the members outside any array, the shallowest first."""
    members = [_Member("", [], page)]
    for parent in members:
        if len(parent.path) < _DEEPEST_PATH and (not parent.path or _may_hold_paging(parent)):
            for name, value in parent.value.list_members().items():
                members.append(_Member(_simplify(name), [*parent.path, name], value))
    return members[1:]


def _may_hold_paging(member: _Member) -> bool:
    """Any other object is a part of the resource, whose own lists and links are not the page's."""
    holders = "meta|pag|link|cursor|next|embedded|data|result|response|info"
    return re.search(holders, member.name) is not None


def _find_items(page: _Value, members: list[_Member]) -> _Member | None:
    if page.has_type("array"):
        return _Member("", [], page)
    arrays = [member for member in members if member.value.has_type("array")]
    usual = _find(arrays, _ITEMS)
    if usual:
        return usual
    for array in arrays:
        is_aside = array.name in ("errors", "warnings", "links", "included")
        if not is_aside and array.value.find_item().list_members():
            return array
    return next(iter(arrays), None)


def _find(members: list[_Member], names: list[str], *types: str) -> _Member | None:
    """Find a member of one of `names`. If `types` are given, it must have one of them."""
    for name in names:
        for member in members:
            if member.name == name and (not types or any(map(member.value.has_type, types))):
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


def _simplify(name: str) -> str:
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
