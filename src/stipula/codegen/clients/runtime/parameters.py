"""Checks a call's parameters, and writes them into a request."""

from collections.abc import Mapping
from typing import Any

from pydantic import MISSING
from pydantic_core import to_jsonable_python

from ....serialising.requests import RequestDraft, write_value
from ....serialising.styles import Encoding, require_separable, would_vanish
from .routes import OperationRoute, RouteParameter, read_encodings
from .sides import SideTypes


def write_parameters(
    route: OperationRoute, sides: SideTypes, values: Mapping[str, Any], unchecked: str = ""
) -> RequestDraft:
    """`values` have the keys of the route's parameters. The one at `unchecked` is sent as it is."""
    draft = RequestDraft()
    for key, parameter in route["parameters"].items():
        value = values.get(key, MISSING)
        if value is MISSING or (value is None and not parameter["required"]):
            continue
        if parameter["side"] and key != unchecked:
            value = sides.side(route["subject"], parameter["side"]).write(value)
        else:
            value = to_jsonable_python(value)
        _add_parameter(draft, parameter, value)
    return draft


def _add_parameter(draft: RequestDraft, parameter: RouteParameter, value: Any) -> None:
    location = parameter["location"]
    name = parameter["name"]
    encoding = Encoding(*parameter["encoding"])
    if value is None and encoding.style and location != "path":
        # A style has no way to write null, and RFC 6570 leaves it out.
        return
    if encoding.style and parameter["required"] and would_vanish(value, encoding):
        value = ""

    require_separable(location, name, value, encoding)
    text = write_value(location, name, value, encoding, read_encodings(parameter["fields"]))
    if location == "path" and not text:
        # The request would go to another operation.
        raise ValueError(f"the path parameter {name} is empty")
    draft.add(location, name, text)
