"""An OpenAPI document as a contract: its named schemas, and then its operations."""

from collections.abc import Iterator
from dataclasses import replace

from stipula.contract.kinds import OPERATION, WEBHOOK
from stipula.contract.model import Contract, Defect, Subject
from stipula.documents.document import Place
from stipula.documents.pointers import Json
from stipula.sources.openapi.objects import Located, MalformedError, References
from stipula.sources.openapi.operations import OperationReader, PathItem
from stipula.sources.openapi.schemas import DocumentSchemas
from stipula.sources.openapi_versions import require_known_version
from stipula.sources.source_files import SourceFiles

# Azure lists paths that differ only in their query apart, and 3.0 has no `webhooks`.
_PATHS, _WEBHOOKS = ("paths", "x-ms-paths"), ("webhooks", "x-webhooks")
_NOT_METADATA = {
    *("openapi", "swagger", "info", "jsonSchemaDialect", "$schema", "$self"),
    *(*_PATHS, *_WEBHOOKS, "definitions", "components"),
}


def read_openapi(source: SourceFiles) -> Contract:
    document, embedding = source.document, require_known_version(source.document)
    resources = source.resources()
    root = Located(document.data, resources.add(Place(document), source.file).place)
    references = References(resources)
    schemas = DocumentSchemas(resources, references, Place(document, embedding.container))
    reader = OperationReader(root, references, schemas)
    try:
        items = list(_path_items(root, references))
    except MalformedError as error:
        raise error.defect.error() from error
    operations = [operation for item in items for operation in reader.operations(item)]
    subjects = schemas.components()
    for operation in operations:
        name, number = operation.name, 1
        while name in subjects:  # two callbacks may have one expression
            name = f"{operation.name} ({(number := number + 1)})"
        subjects[name] = operation if number == 1 else replace(operation, name=name)
    if not subjects and "info" not in root.value:
        raise root.place.error("has no subjects: it holds no operation or schema")
    return Contract(
        _with_defects(subjects, schemas),
        root.place,
        _metadata(root.value),
        definitions=schemas.definitions,
        definition_places=schemas.places,
        tolerates_defects=True,
        views=schemas.views,
        unsound=schemas.unsound,
    )


def _path_items(root: Located, references: References) -> Iterator[PathItem]:
    for key in (*_PATHS, *_WEBHOOKS):
        if root.value.get(key):
            # The specification allows no reference here, but bundlers do.
            for listed in references.chain(root.child(key), key):
                for name, item in listed.value.items():
                    is_item = key in _WEBHOOKS and isinstance(item, dict)
                    if name == "$ref" or (name.startswith("x-") and not is_item):
                        continue
                    if key in _PATHS:
                        yield PathItem(OPERATION, name, listed.child(name), "input")
                    else:
                        yield PathItem(WEBHOOK, name, listed.child(name), "output")


def _with_defects(subjects: dict[str, Subject], schemas: DocumentSchemas) -> dict[str, Subject]:
    """Each defect once: on the component that holds it, or else on the first that it spoils."""
    spoiled: dict[Place, Defect] = {}
    for name, subject in subjects.items():
        for side in subject.sides.values():
            if side.defect:
                spoiled.setdefault(
                    side.defect.place, replace(side.defect, subject=name, side=side.name)
                )
    causes = {
        fault.definition: spoiled[fault.place] for fault in schemas.faults if fault.place in spoiled
    }
    first = next(iter(subjects), "")
    for fault in schemas.faults:
        if fault.definition in subjects:
            name, part = fault.definition, "value"
        elif cause := causes.get(fault.definition):
            name, part = cause.subject, cause.side or ""
        else:
            name, part = first, ""
        spoiled[fault.place] = Defect(fault.rule, fault.message, fault.place, name, part or None)
    for defect in spoiled.values():
        owner = subjects[defect.subject]
        subjects[defect.subject] = replace(owner, defects=(*owner.defects, defect))
    return subjects


def _metadata(root: dict[str, Json]) -> dict[str, Json]:
    metadata = {key: value for key, value in root.items() if key not in _NOT_METADATA}
    if isinstance(components := root.get("components"), dict):
        others = {key: value for key, value in components.items() if key != "schemas"}
        metadata |= {"components": others} if others else {}
    return metadata
