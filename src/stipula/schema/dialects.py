"""The drafts of JSON Schema. Each is a row of data."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.drafts import respell_bounds, respell_dependencies, respell_tuple
from stipula.stack import cached_property

_IDENTIFIERS = {"$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary"}


@dataclass(frozen=True, eq=False)
class Dialect:
    """What the keywords of a schema mean, and how to say the same in draft 2020-12."""

    name: str
    uri: str
    keywords: frozenset[str]
    """Those that say something about a value."""
    respellings: tuple[Callable[[JsonObject], None], ...] = ()
    """Applied in turn to each schema object, once its subschemas are translated."""
    id_keyword: str | None = "$id"
    is_legacy: bool = False
    """`$ref` hides its siblings, and anchors are spelled as ids."""
    also_hidden: tuple[str, ...] = ()
    """The annotations that `$ref` hides as well."""
    nullable_flag: str | None = None
    """The keyword that lets a value be null, in a dialect that has no such type."""
    own_metaschema: JsonObject | None = None

    @property
    def metaschema(self) -> JsonObject:
        """What a well-formed schema satisfies."""
        return self.own_metaschema or {"$schema": self.uri, "$ref": self.uri}

    def meaningful(self, node: JsonObject) -> JsonObject:
        """Copy `node` without identifiers, definitions and keywords that mean nothing here."""
        dropped = self._meaningless
        if self.is_legacy and "$ref" in node:
            dropped = self._hidden
        if dropped.isdisjoint(node):
            return node.copy()
        return {keyword: value for keyword, value in node.items() if keyword not in dropped}

    @cached_property
    def _meaningless(self) -> frozenset[str]:
        of_other_drafts = KEYWORDS - self.keywords
        return of_other_drafts | _IDENTIFIERS | {self.id_keyword or "$id", *DEFINITION_KEYWORDS}

    @cached_property
    def _hidden(self) -> frozenset[str]:
        return self._meaningless.union(KEYWORDS, self.also_hidden) - {"$ref"}


DRAFT_4 = Dialect(
    "draft 4",
    "http://json-schema.org/draft-04/schema",
    frozenset(
        {
            *("$ref", "type", "enum", "format", "allOf", "anyOf", "oneOf", "not", "dependencies"),
            *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
            *("minLength", "maxLength", "pattern", "minProperties", "maxProperties", "required"),
            *("items", "additionalItems", "minItems", "maxItems", "uniqueItems"),
            *("properties", "patternProperties", "additionalProperties"),
        }
    ),
    (respell_tuple, respell_bounds, respell_dependencies),
    id_keyword="id",
    is_legacy=True,
)
DRAFT_6 = replace(
    DRAFT_4,
    name="draft 6",
    uri="http://json-schema.org/draft-06/schema",
    keywords=DRAFT_4.keywords | {"const", "contains", "propertyNames"},
    id_keyword="$id",
)
DRAFT_7 = replace(
    DRAFT_6,
    name="draft 7",
    uri="http://json-schema.org/draft-07/schema",
    keywords=DRAFT_6.keywords | {"if", "then", "else"},
)
DRAFT_2019 = Dialect(
    "draft 2019-09",
    "https://json-schema.org/draft/2019-09/schema",
    DRAFT_7.keywords
    | {"dependentRequired", "dependentSchemas", "minContains", "maxContains", "$recursiveRef"}
    | {"unevaluatedItems", "unevaluatedProperties", "contentSchema"},
    (respell_tuple,),
)
DRAFT_2020 = Dialect(
    "draft 2020-12",
    "https://json-schema.org/draft/2020-12/schema",
    DRAFT_2019.keywords - {"additionalItems", "$recursiveRef"} | {"prefixItems", "$dynamicRef"},
)
DIALECTS = (DRAFT_4, DRAFT_6, DRAFT_7, DRAFT_2019, DRAFT_2020)

KEYWORDS = frozenset().union(*(dialect.keywords for dialect in DIALECTS))
DEFINITION_KEYWORDS = ("$defs", "definitions")

_BY_ADDRESS = {dialect.uri.partition("://")[2]: dialect for dialect in DIALECTS}
_MEANS_LATEST = re.compile(r"json-schema\.org/schema|spec\.openapis\.org/oas/3\.[1-9]/dialect/.*")


def dialect_named(uri: JsonValue) -> Dialect | None:
    """Find the draft that a `$schema` value names, with either scheme and with or without `#`."""
    if uri is None:
        return None
    address = str(uri).partition("://")[2].removesuffix("#")
    if _MEANS_LATEST.fullmatch(address):
        return DRAFT_2020
    return _BY_ADDRESS.get(address)
