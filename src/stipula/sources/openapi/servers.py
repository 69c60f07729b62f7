"""Where an operation is served."""

import re
from itertools import islice, product
from typing import NamedTuple

from stipula.contract.http import TEMPLATE_VARIABLE
from stipula.documents.pointers import Json

_ORIGIN = re.compile(r"^([^/]*:)?//[^/]*|^\{[^{}]*\}|^[^/]+\.[^/]+")
_MOST_SPELLINGS = 256  # of one URL, by the values of its variables


class Servers(NamedTuple):
    urls: tuple[str, ...] = ()
    base_paths: tuple[str, ...] = ("",)


def servers_of(holder: dict[str, Json]) -> Servers | None:
    """Those that a document, a path item or an operation names itself."""
    listed = holder.get("servers")
    if not isinstance(listed, list):
        return None
    valid = (one for one in listed if isinstance(one, dict) and isinstance(one.get("url"), str))
    spellings = [_spellings(one["url"], one.get("variables")) for one in valid]
    paths = (_base_path(url) for urls in spellings for url in urls)
    urls = tuple(urls[0].rstrip("/") for urls in spellings)
    return Servers(urls, tuple(dict.fromkeys(paths))) if urls else None


def swagger_servers(root: dict[str, Json]) -> Servers:
    base = _base_path("/" + str(root.get("basePath") or "").lstrip("/"))
    if not isinstance(root.get("host"), str):
        return Servers((base,) if base else (), (base,))
    schemes = root["schemes"] if isinstance(root.get("schemes"), list) else []
    return Servers(tuple(f"{one}://{root['host']}{base}" for one in schemes or ["https"]), (base,))


def _spellings(url: str, variables: Json) -> list[str]:
    """The default first."""
    choices: dict[str, list[str]] = {}
    for name in TEMPLATE_VARIABLE.findall(url):
        variable = variables.get(name) if isinstance(variables, dict) else None
        if isinstance(variable, dict):
            others = variable["enum"] if isinstance(variable.get("enum"), list) else []
            values = [variable["default"], *others] if "default" in variable else others
            choices |= {name: list(dict.fromkeys(map(str, values)))} if values else {}

    def spelled(values: tuple[str, ...]) -> str:
        chosen = dict(zip(choices, values, strict=True))
        return TEMPLATE_VARIABLE.sub(lambda found: chosen.get(found[1], found[0]), url)

    return [spelled(values) for values in islice(product(*choices.values()), _MOST_SPELLINGS)]


def _base_path(url: str) -> str:
    path = _ORIGIN.sub("", re.split("[?#]", url)[0]).removeprefix(".").strip("/")
    return f"/{path}" if path else ""
