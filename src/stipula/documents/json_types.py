"""The types of parsed JSON.

The members of an array or object are `Any`. A recursive alias would make `list[str]` no JSON value,
because lists are invariant, and would need a cast at each step into a document of known shape.
"""

from typing import Any, TypeAlias

JsonObject: TypeAlias = dict[str, Any]
JsonArray: TypeAlias = list[Any]
JsonValue: TypeAlias = JsonObject | JsonArray | str | int | float | bool | None
