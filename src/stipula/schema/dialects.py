"""The drafts of JSON Schema. Each is a row of data."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from stipula.documents.pointers import Json
from stipula.documents.stack import cached_property
from stipula.schema.drafts import respell_bounds, respell_dependencies, respell_tuple

_EVERY_DRAFT = frozenset(
    {
        *("$ref", "type", "enum", "format", "allOf", "anyOf", "oneOf", "not", "dependencies"),
        *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
        *("minLength", "maxLength", "pattern", "items", "minItems", "maxItems", "uniqueItems"),
        *("properties", "patternProperties", "additionalProperties", "required"),
        *("minProperties", "maxProperties"),
    }
)
_SINCE_6 = _EVERY_DRAFT | {"const", "contains", "propertyNames"}
_SINCE_7 = _SINCE_6 | {"if", "then", "else"}
_SINCE_2019 = _SINCE_7 | {
    *("dependentRequired", "dependentSchemas", "minContains", "maxContains"),
    *("unevaluatedItems", "unevaluatedProperties", "contentSchema"),
}
_IDENTIFIERS = {"$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary"}


@dataclass(frozen=True, eq=False)
class Dialect:
    """What the keywords of a schema mean, and how to say the same in draft 2020-12."""

    name: str
    uri: str
    keywords: frozenset[str]
    """Those that say something about a value."""
    respellings: tuple[Callable[[dict[str, Json]], None], ...] = ()
    """Applied in turn to each schema object, once its subschemas are translated."""
    id_keyword: str = "$id"
    is_legacy: bool = False
    """`$ref` hides its siblings, and anchors are spelled as ids."""

    @property
    def metaschema(self) -> Json:
        """What a well-formed schema satisfies."""
        return {"$schema": self.uri, "$ref": self.uri}

    def meaningful(self, node: dict[str, Json]) -> dict[str, Json]:
        """A copy without identifiers, definitions and keywords that mean nothing here."""
        dropped = self._hidden if self.is_legacy and "$ref" in node else self._meaningless
        if dropped.isdisjoint(node):
            return node.copy()
        return {keyword: value for keyword, value in node.items() if keyword not in dropped}

    @cached_property
    def _meaningless(self) -> frozenset[str]:
        return (KEYWORDS - self.keywords) | _IDENTIFIERS | {self.id_keyword, *DEFINITION_KEYWORDS}

    @cached_property
    def _hidden(self) -> frozenset[str]:
        return (self._meaningless | KEYWORDS) - {"$ref"}


DRAFT_4 = Dialect(
    "draft 4",
    "http://json-schema.org/draft-04/schema",
    _EVERY_DRAFT | {"additionalItems"},
    (respell_tuple, respell_bounds, respell_dependencies),
    id_keyword="id",
    is_legacy=True,
)
DRAFT_6 = Dialect(
    "draft 6",
    "http://json-schema.org/draft-06/schema",
    _SINCE_6 | {"additionalItems"},
    (respell_tuple, respell_dependencies),
    is_legacy=True,
)
DRAFT_7 = Dialect(
    "draft 7",
    "http://json-schema.org/draft-07/schema",
    _SINCE_7 | {"additionalItems"},
    (respell_tuple, respell_dependencies),
    is_legacy=True,
)
DRAFT_2019 = Dialect(
    "draft 2019-09",
    "https://json-schema.org/draft/2019-09/schema",
    _SINCE_2019 | {"additionalItems", "$recursiveRef"},
    (respell_tuple,),
)
DRAFT_2020 = Dialect(
    "draft 2020-12",
    "https://json-schema.org/draft/2020-12/schema",
    _SINCE_2019 | {"prefixItems", "$dynamicRef"},
)
DIALECTS = (DRAFT_4, DRAFT_6, DRAFT_7, DRAFT_2019, DRAFT_2020)

KEYWORDS = frozenset().union(*(dialect.keywords for dialect in DIALECTS))
DEFINITION_KEYWORDS = ("$defs", "definitions")

_BY_ADDRESS = {dialect.uri.partition("://")[2]: dialect for dialect in DIALECTS}
_MEANS_LATEST = re.compile(r"json-schema\.org/schema|spec\.openapis\.org/oas/3\.[1-9]/dialect/.*")


def dialect_named(uri: Json) -> Dialect | None:
    """The draft that a `$schema` value names, with either scheme and with or without `#`."""
    address = str(uri).partition("://")[2].removesuffix("#")
    return DRAFT_2020 if _MEANS_LATEST.fullmatch(address) else _BY_ADDRESS.get(address)
