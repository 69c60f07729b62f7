"""The subschemas that speak of one and the same value."""

from collections.abc import Callable, Container, Iterable, Mapping

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.linked import definition_name
from stipula.schema.traversal import IN_PLACE_KEYWORDS, subschemas


def in_place_subschemas(
    node: JsonValue,
    definitions: Mapping[str, JsonValue] | None,
    keywords: Container[str] = IN_PLACE_KEYWORDS,
    also: Callable[[JsonObject], Iterable[JsonValue]] | None = None,
) -> list[JsonObject]:
    """List `node` and each object subschema that it applies by `$ref` or `keywords`, once.

    A node comes before its `$ref` target, then what `also` gives for it, then its branches as
    written. Without `definitions`, references are not followed.
    """
    found: dict[int, JsonObject] = {}
    pending = [node]
    while pending:
        current = pending.pop()
        if not isinstance(current, dict) or id(current) in found:
            continue
        found[id(current)] = current
        applicators = {key: value for key, value in current.items() if key in keywords}
        if applicators:
            pending += [part for _, part in reversed(subschemas(applicators))]
        if also:
            pending += reversed(list(also(current)))
        if definitions is not None and "$ref" in current:
            pending.append(definitions[definition_name(current["$ref"])])
    return list(found.values())
