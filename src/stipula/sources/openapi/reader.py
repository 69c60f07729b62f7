"""An OpenAPI document as a contract: its named schemas, and then its operations."""

from collections.abc import Iterator
from dataclasses import replace

from stipula.contract.kinds import OPERATION, WEBHOOK
from stipula.contract.model import Contract, Defect, Subject
from stipula.contract.protocols import HTTP
from stipula.documents.document import Place
from stipula.documents.json_types import JsonObject
from stipula.schema.translation import LinkFault
from stipula.sources.json_schema import defect_of
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.operations import OperationReader, PathItem
from stipula.sources.openapi.schemas import DocumentSchemas
from stipula.sources.openapi_versions import require_known_version
from stipula.sources.source_files import CARRIED_FILES, SourceFiles

_PATHS = ("paths", "x-ms-paths")  # Azure lists paths that differ only in their query apart
_WEBHOOKS = ("webhooks", "x-webhooks")  # 3.0 has only the extension
_NOT_METADATA = {
    *("openapi", "swagger", "info", "jsonSchemaDialect", "$schema", "$self"),
    *(*_PATHS, *_WEBHOOKS, "definitions", "components", CARRIED_FILES),
}


def read_openapi(source: SourceFiles) -> Contract:
    """Read a document as a contract, whose subjects are its components and its operations."""
    document = source.document
    embedding = require_known_version(document)
    resources = source.resources()
    root = Located(document.data, resources.add(Place(document), source.file).place)
    references = References(resources, source)
    schemas = DocumentSchemas(resources, references, Place(document, embedding.container))
    reader = OperationReader(root, references, schemas)
    try:
        items = list(_list_path_items(root, references))
    except MalformedError as error:
        raise error.defect.error() from error
    operations: list[Subject] = []
    for item in items:
        operations += reader.read_operations(item)
    subjects = schemas.components()
    for operation in operations:
        _add_under_free_name(subjects, operation)
    if not subjects and "info" not in root.value:
        raise root.place.error("has no subjects: it holds no operation or schema")
    for defect in _assign_defects(subjects, schemas.faults):
        owner = subjects[defect.subject]
        subjects[defect.subject] = replace(owner, defects=(*owner.defects, defect))
    return Contract(
        subjects,
        root.place,
        _read_metadata(root.value),
        definitions=schemas.definitions,
        definition_places=schemas.places,
        protocol=HTTP,
        views=schemas.views,
    )


def _list_path_items(root: Located, references: References) -> Iterator[PathItem]:
    for key in _PATHS:
        for path, item in _list_entries(root, key, references):
            if not path.startswith("x-"):
                yield PathItem(OPERATION, path, item, "input")
    for key in _WEBHOOKS:
        for name, item in _list_entries(root, key, references):
            # Unlike a path, a webhook's name may start as an extension does.
            if isinstance(item.value, dict) or not name.startswith("x-"):
                yield PathItem(WEBHOOK, name, item, "output")


def _list_entries(root: Located, key: str, references: References) -> Iterator[tuple[str, Located]]:
    if not root.value.get(key):
        return
    # The specification allows no reference here, but bundlers do.
    for listed in references.chain(root.child(key), key):
        for name in listed.value:
            if name != "$ref":
                yield name, listed.child(name)


def _add_under_free_name(subjects: dict[str, Subject], operation: Subject) -> None:
    """Number an operation whose name is taken, as two callbacks with one expression have it."""
    name = operation.name
    number = 1
    while name in subjects:
        number += 1
        name = f"{operation.name} ({number})"
    if number > 1:
        operation = replace(operation, name=name)
    subjects[name] = operation


def _assign_defects(subjects: dict[str, Subject], faults: list[LinkFault]) -> list[Defect]:
    """List each defect once: on the component that holds it, or else on one that it spoils."""
    defects: dict[Place, Defect] = {}
    for name, subject in subjects.items():
        for side in subject.sides.values():
            if side.defect and side.defect.place not in defects:
                defects[side.defect.place] = replace(side.defect, subject=name, side=side.name)
    # A side names one of its defects. The others of that definition belong to the same side.
    named = {one.definition: defects[one.place] for one in faults if one.place in defects}
    for fault in faults:
        if fault.definition in subjects:
            defects[fault.place] = defect_of(fault, fault.definition, "value")
        elif fault.definition in named:
            sibling = named[fault.definition]
            defects[fault.place] = defect_of(fault, sibling.subject, sibling.side)
        else:
            defects[fault.place] = defect_of(fault, next(iter(subjects), ""))
    return list(defects.values())


def _read_metadata(root: JsonObject) -> JsonObject:
    metadata = {key: value for key, value in root.items() if key not in _NOT_METADATA}
    components = root.get("components")
    if isinstance(components, dict):
        others = {key: value for key, value in components.items() if key != "schemas"}
        if others:
            metadata["components"] = others
    return metadata
