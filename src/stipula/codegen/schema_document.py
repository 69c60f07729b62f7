"""Makes the JSON document from which a package's runtime learns the schema of each type."""

from collections.abc import Mapping
from typing import Any

from stipula.codegen.catalog import Catalog
from stipula.codegen.naming import sort_by_owner
from stipula.codegen.package_types import PackageTypes
from stipula.codegen.python_patterns import translate_python_pattern
from stipula.codegen.runtime.declarations import SchemaDocument
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.linked import IGNORED, UNREAD
from stipula.schema.traversal import SchemaNode, descendants, map_subschemas


def make_schema_document(
    catalog: Catalog, types: PackageTypes, formats: str, type_mode: str
) -> SchemaDocument:
    # A type's subschemas are written once, in `definitions`, and the type has their paths.
    paths: dict[int, JsonValue] = {}
    definitions = {}
    for key in sort_by_owner(catalog.definitions):
        definition = catalog.definitions[key]
        has_notes = False
        for path, node in descendants(definition):
            paths[id(node)] = [key, *path]
            has_notes = has_notes or UNREAD in node or IGNORED in node
        if has_notes:
            definition = _drop_linker_notes(definition)
        definitions[key] = definition

    schemas: dict[str, list[JsonValue]] = {}
    for name, defined in types.collect_defined().items():
        schemas[name] = [paths.get(id(node), node) for node in defined.nodes]
    subjects = {}
    for subject, sides in sorted(catalog.subjects.items()):
        subjects[subject] = {side: types.values[key] for side, key in sides.items()}
    undirected = {types.values[key]: node for key, node in catalog.undirected.items()}
    tags = {name: model.tags for name, model in types.classes.items() if model.tags}

    return SchemaDocument(
        formats=formats,
        types=type_mode,
        subjects=subjects,
        synonyms=_sort(types.synonyms),
        schemas=_sort(schemas),
        tags=_sort(tags),
        undirected=_sort(undirected),
        definitions=definitions,
    )


def _sort(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name: table[name] for name in sort_by_owner(table)}


def _drop_linker_notes(definition: SchemaNode) -> SchemaNode:
    """Copy a definition without what the linker set aside, but for a pattern that is Python's."""
    holder: JsonObject = {"allOf": [definition]}
    pending = [holder]

    def copy_part(part: SchemaNode) -> SchemaNode:
        if isinstance(part, dict):
            part = dict(part)
            pending.append(part)
        return part

    for node in pending:  # The list grows meanwhile.
        node.update(map_subschemas(node, copy_part))  # type: ignore[arg-type]
        node.pop(IGNORED, None)
        pattern = translate_python_pattern(node.pop(UNREAD, {}).get("pattern"))
        if pattern is not None:
            node["pattern"] = pattern
    copy: SchemaNode = holder["allOf"][0]
    return copy
