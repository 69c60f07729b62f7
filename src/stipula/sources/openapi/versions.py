"""The versions of OpenAPI, and where each keeps its schemas."""

import re

from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json
from stipula.schema.dialects import DRAFT_2020, dialect_named
from stipula.schema.resources import Embedding

_CONVERT = "has a schema dialect of its own, which Stipula does not read; convert it to OpenAPI 3.1"


def is_openapi(data: Json) -> bool:
    return isinstance(data, dict) and "openapi" in data


def refuse_other_versions(document: Document) -> None:
    data, root = document.data, Place(document)
    if isinstance(data, dict) and "swagger" in data:
        raise root.child("swagger").error(f"Swagger 2.0 {_CONVERT}")
    if is_openapi(data) and not re.match(r"3\.[1-9]", version := str(data["openapi"])):
        version = "3.0" if version.startswith("3") else version
        raise root.child("openapi").error(f"OpenAPI {version} {_CONVERT}")


def embedded_schemas(data: Json) -> Embedding | None:
    if not is_openapi(data):
        return None
    dialect = dialect_named(data.get("jsonSchemaDialect")) or DRAFT_2020
    return Embedding(dialect, "/components/schemas")
