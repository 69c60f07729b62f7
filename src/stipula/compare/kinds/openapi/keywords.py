"""Edits to the keywords of a schema that only OpenAPI gives a meaning."""

from collections.abc import Iterator
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.context import SchemaRules
from stipula.compare.rewriting import rewrite
from stipula.compare.walk.annotations import Annotation, compare_annotations
from stipula.compare.walk.branch_pairs import BranchPair
from stipula.compare.walk.branches import Keyword, SchemasAtPath, find_keyword
from stipula.compare.walk.edits import Edit, EditOutcome
from stipula.compare.walk.pairing import labels_of
from stipula.documents.json_types import JsonArray, JsonObject, JsonValue
from stipula.schema.dialects import KEYWORDS


class _Discriminator(NamedTuple):
    keyword: Keyword | None
    name: str | None
    loose_tags: list[str]
    """The tags that no branch fixes. The others are judged with the union."""

    @property
    def facts(self) -> JsonArray:
        return [self.name, *self.loose_tags]


def _keep_constraints(original: JsonObject, copy: JsonObject) -> JsonObject:
    # A reference has a new name in each version of what it leads to, so it is left out too.
    return {name: value for name, value in copy.items() if name in KEYWORDS and name != "$ref"}


def _normalise_schema(schema: JsonValue) -> JsonValue:
    if isinstance(schema, dict):
        return rewrite(schema, _keep_constraints)
    return schema


_ANNOTATIONS = (
    Annotation("xml", "xml-changed"),
    Annotation("contentSchema", "format-changed", normalise=_normalise_schema),
)


def _find_annotation_edits(whole: BranchPair) -> Iterator[Edit]:
    old = whole.pair.old.describing_parts
    new = whole.pair.new.describing_parts
    return compare_annotations(whole, _ANNOTATIONS, old, new)


def _find_discriminator_edits(whole: BranchPair) -> Iterator[Edit]:
    old = _read_discriminator(whole.pair.old)
    new = _read_discriminator(whole.pair.new)
    if old.facts == new.facts:
        return
    if old.name == new.name:
        fact = wording.describe_change("discriminator's mapping", "", "")
    else:
        old_name = old.name and wording.quote(old.name)
        new_name = new.name and wording.quote(new.name)
        fact = wording.describe_change("discriminator", old_name, new_name)
    outcome = EditOutcome(
        "discriminator-changed", "review", wording.end_with(fact, "."), whole.sent
    )
    location = whole.locate_keywords(old.keyword, new.keyword)
    yield Edit("discriminator", location, (old.facts, new.facts), [outcome])


def _read_discriminator(schemas: SchemasAtPath) -> _Discriminator:
    keyword = find_keyword(schemas.parts, "discriminator")
    if keyword is None:
        return _Discriminator(None, None, [])
    name = keyword.value.get("propertyName")
    fixed: JsonArray = []
    for branch in schemas.branches:
        fixed += labels_of(branch, name).values()
    loose = [tag for tag in keyword.value.get("mapping", ()) if tag not in fixed]
    return _Discriminator(keyword, name, sorted(loose))


# APIs often list variants that overlap, and tell them apart by other means.
SCHEMA_RULES = SchemaRules(
    aspects=(_find_annotation_edits, _find_discriminator_edits), judges_masked_variants=True
)
