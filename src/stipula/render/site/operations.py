"""Arranges the parameters, bodies and servers of an HTTP operation for its page."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from stipula.contract.http import Content, Operation, Parameter, Response
from stipula.render.introduction import Written
from stipula.render.site.facts import Fact
from stipula.render.site.fields import Field, ShapeReader
from stipula.render.wording import compact_json
from stipula.schema.linked import Schema

_LOCATION_TITLES = {
    "path": "Path parameters",
    "query": "Query parameters",
    "querystring": "Query string",
    "header": "Headers",
    "cookie": "Cookies",
}
_USUAL_ENCODINGS = {("form", True), ("simple", False)}
_ANYTHING = Schema(True)


class ServerView(NamedTuple):
    url: str
    description: str = ""


def group_parameters(operation: Operation) -> Iterator[tuple[str, list[Parameter]]]:
    """Give the title and the parameters of each location that has any."""
    for location, title in _LOCATION_TITLES.items():
        parameters = [each for each in operation.parameters.values() if each.location == location]
        if parameters:
            yield title, parameters


def read_parameter(parameter: Parameter, reader: ShapeReader) -> Field:
    shape = reader.read(parameter.side.schema or _ANYTHING)
    facts = tuple(_list_facts(parameter))
    return Field(
        parameter.name, shape, "property", parameter.required, parameter.description, facts
    )


def _list_facts(parameter: Parameter) -> Iterator[Fact]:
    if parameter.side.schema is None:
        yield Fact("its schema is defective")
    if parameter.deprecated:
        yield Fact("deprecated")

    encoding = parameter.encoding
    if encoding.media_type:
        yield Fact("written as", (encoding.media_type,))
    elif (encoding.style, encoding.explode) not in _USUAL_ENCODINGS:
        if encoding.explode:
            yield Fact("style", (f"{encoding.style}, exploded",))
        else:
            yield Fact("style", (f"{encoding.style}, not exploded",))

    for name, value in parameter.named_examples.items():
        yield Fact(f"example {name}", (compact_json(value),))
    if parameter.examples and not parameter.named_examples:
        yield Fact("example", (compact_json(parameter.examples[0]),))


def group_by_schema(contents: Iterable[Content]) -> list[list[Content]]:
    """Media types with the same schema share one list of fields."""
    groups: list[list[Content]] = []
    for content in contents:
        alike = [group for group in groups if group[0].side.written == content.side.written]
        if alike:
            alike[0].append(content)
        else:
            groups.append([content])
    return groups


def identify_response(response: Response) -> Hashable:
    """Give a key that is equal for all uses of one response below `components`."""
    parts: list[Content | Parameter] = [*response.content.values(), *response.headers.values()]
    sides = tuple((part.side.name, part.side.direction) for part in parts)
    return (response.place, response.status, response.description, sides)


def list_servers(operation: Operation, document: Written) -> list[ServerView]:
    """List the URLs that the operation's path follows, each variable at its default."""
    written = Written(dict(operation.metadata))
    listed = (
        written.children("servers")
        or written.child("pathItem").children("servers")
        or document.children("servers")
    )
    descriptions = [server.text("description") for server in listed if server.text("url")]
    if len(descriptions) != len(operation.servers):
        return [ServerView(url) for url in operation.servers]
    return [ServerView(*pair) for pair in zip(operation.servers, descriptions, strict=True)]
