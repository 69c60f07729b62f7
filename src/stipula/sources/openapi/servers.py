"""Where an operation is served."""

import re
from itertools import islice, product
from typing import NamedTuple

from stipula.contract.http import TEMPLATE_VARIABLE
from stipula.documents.json_types import JsonObject, JsonValue

# A scheme and a host, a variable that stands for both, or a bare host name.
_ORIGIN = re.compile(r"^([^/]*:)?//[^/]*|^\{[^{}]*\}|^[^/]+\.[^/]+")
_MOST_SPELLINGS = 256  # of one URL, by the values of its variables


class Servers(NamedTuple):
    urls: tuple[str, ...] = ()
    """Each server's URL, with the defaults of its variables."""
    base_paths: tuple[str, ...] = ("",)
    """The path of every URL that the servers and their variables allow."""


def read_servers(holder: JsonObject) -> Servers | None:
    """Read the servers that a document, a path item or an operation names itself, if any."""
    listed = holder.get("servers")
    if not isinstance(listed, list):
        return None
    urls = []
    base_paths: list[str] = []
    for server in listed:
        if isinstance(server, dict) and isinstance(server.get("url"), str):
            spellings = _spell_out(server["url"], server.get("variables"))
            urls.append(spellings[0].rstrip("/"))
            base_paths += map(_base_path, spellings)
    if not urls:
        return None
    return Servers(tuple(urls), tuple(dict.fromkeys(base_paths)))


def read_swagger_servers(root: JsonObject) -> Servers:
    base_path = _base_path("/" + str(root.get("basePath") or "").lstrip("/"))
    urls = []
    if isinstance(root.get("host"), str):
        schemes = root.get("schemes")
        if not isinstance(schemes, list) or not schemes:
            schemes = ["https"]
        urls = [f"{scheme}://{root['host']}{base_path}" for scheme in schemes]
    elif base_path:
        urls = [base_path]
    return Servers(tuple(urls), (base_path,))


def _spell_out(template: str, variables: JsonValue) -> list[str]:
    """List the URLs that a template stands for, the default first."""
    if not isinstance(variables, dict):
        return [template]
    choices = {}
    for name in TEMPLATE_VARIABLE.findall(template):
        values = _values_of(variables.get(name))
        if values:
            choices[name] = values
    urls = []
    for combination in islice(product(*choices.values()), _MOST_SPELLINGS):
        urls.append(_fill(template, dict(zip(choices, combination, strict=True))))
    return urls


def _values_of(variable: JsonValue) -> list[str]:
    if not isinstance(variable, dict):
        return []
    values = []
    if "default" in variable:
        values.append(variable["default"])
    if isinstance(variable.get("enum"), list):
        values += variable["enum"]
    return list(dict.fromkeys(map(str, values)))


def _fill(template: str, values: dict[str, str]) -> str:
    return TEMPLATE_VARIABLE.sub(lambda found: values.get(found[1], found[0]), template)


def _base_path(url: str) -> str:
    without_query = re.split("[?#]", url)[0]
    path = _ORIGIN.sub("", without_query).removeprefix(".").strip("/")
    if not path:
        return ""
    return f"/{path}"
