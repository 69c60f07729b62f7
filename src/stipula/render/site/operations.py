"""What the page of an HTTP operation shows: the request, the responses and who may call it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from stipula.contract.http import Content, Operation, Parameter, SecurityScheme
from stipula.render.site.fields import Fact, Field, describe
from stipula.render.site.type_names import Word

_LOCATIONS = {
    "path": "Path parameters",
    "query": "Query parameters",
    "querystring": "Query string",
    "header": "Headers",
    "cookie": "Cookies",
}
_USUAL_ENCODINGS = {("form", True), ("simple", False)}
_SCHEMES = {"oauth2": "OAuth 2", "openIdConnect": "OpenID Connect", "mutualTLS": "mutual TLS"}


def parameter_tables(operation: Operation) -> Iterator[tuple[str, Field]]:
    """A title and a table for each location that has parameters."""
    for location, title in _LOCATIONS.items():
        if own := [one for one in operation.parameters.values() if one.location == location]:
            yield title, parameter_table(own)


def parameter_table(parameters: Iterable[Parameter]) -> Field:
    return Field("", (), "", (), list(map(_row, parameters)))


def _row(parameter: Parameter) -> Field:
    schema = parameter.side.schema
    field = describe(schema) if schema else Field("", (Word("defective"),), "", (), ())
    return replace(
        field,
        name=parameter.name,
        description=parameter.description or field.description,
        facts=[*_facts(parameter), *field.facts],
        is_property=True,
        is_required=parameter.required,
    )


def _facts(parameter: Parameter) -> Iterator[Fact]:
    encoding = parameter.encoding
    if parameter.deprecated:
        yield Fact("deprecated")
    if encoding.media_type:
        yield Fact("written as", [encoding.media_type])
    elif (encoding.style, encoding.explode) not in _USUAL_ENCODINGS:
        yield Fact("style", [f"{encoding.style}, {'' if encoding.explode else 'not '}exploded"])


def by_schema(contents: Iterable[Content]) -> list[list[Content]]:
    """Media types with the same schema share a table."""
    alike: dict[str, list[Content]] = {}
    for content in contents:
        alike.setdefault(repr(content.side.written), []).append(content)
    return list(alike.values())


def ways_to_authenticate(operation: Operation) -> list[str]:
    """Any one of them will do."""
    return [
        " and ".join(_scheme(*needed) for needed in requirement.items()) or "No credentials"
        for requirement in operation.security
    ]


def _scheme(scheme: SecurityScheme, scopes: frozenset[str]) -> str:
    if scheme.type == "apiKey":
        how = f"a key in the {scheme.location} {scheme.parameter}"
    elif scheme.type == "http":
        how = f"HTTP {scheme.scheme}"
    else:
        how = _SCHEMES.get(scheme.type, "not defined")
    return f"{scheme.name} ({how}{', with ' if scopes else ''}{', '.join(sorted(scopes))})"
