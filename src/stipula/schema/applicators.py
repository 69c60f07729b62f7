"""The subschemas that speak of one and the same value."""

from collections.abc import Callable, Container, Iterable, Mapping

from stipula.documents.pointers import Json
from stipula.schema.linked import definition_name
from stipula.schema.traversal import IN_PLACE_KEYWORDS, subschemas


def in_place_subschemas(
    node: Json,
    definitions: Mapping[str, Json] | None,
    keywords: Container[str] = IN_PLACE_KEYWORDS,
    also: Callable[[dict[str, Json]], Iterable[Json]] = lambda node: (),
) -> list[dict[str, Json]]:
    """`node` and each object subschema that it applies by `$ref` or `keywords`, once.

    A node comes before its `$ref` target, then what `also` gives for it, then its branches as
    written. Without `definitions`, references are not followed.
    """
    found: dict[int, dict[str, Json]] = {}
    pending = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, dict) and id(current) not in found:
            found[id(current)] = current
            applied = {key: value for key, value in current.items() if key in keywords}
            pending += reversed([*also(current), *(part for _, part in subschemas(applied))])
            if definitions is not None and "$ref" in current:
                pending.append(definitions[definition_name(current["$ref"])])
    return list(found.values())
