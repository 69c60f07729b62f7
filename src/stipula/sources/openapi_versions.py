"""The versions of OpenAPI, and where each keeps its schemas."""

import re

from stipula.documents.document import Document, Place
from stipula.documents.pointers import Json
from stipula.schema.dialects import DRAFT_2020, dialect_named
from stipula.schema.openapi_dialects import OPENAPI_30, OPENAPI_31, SWAGGER_2
from stipula.schema.resources import Embedding

_COMPONENTS = "/components/schemas"


def is_openapi(data: Json) -> bool:
    """Unlike a file of settings that has a section of that name."""
    version = data.get("openapi", data.get("swagger")) if isinstance(data, dict) else None
    return type(version) in (str, int, float)


def embedded_schemas(data: Json) -> Embedding | None:
    """None for anything but an OpenAPI document of a version that Stipula reads."""
    if not is_openapi(data):
        return None
    version = str(data.get("openapi", data.get("swagger")))
    if re.fullmatch(r"2(\.0)*", version):
        return Embedding(SWAGGER_2, "/definitions")
    if re.match(r"3($|\.0)", version):
        return Embedding(OPENAPI_30, _COMPONENTS)
    if not re.match(r"3\.[1-9]", version):
        return None
    named = dialect_named(data.get("jsonSchemaDialect"))
    address = data["$self"] if isinstance(data.get("$self"), str) else ""
    return Embedding(OPENAPI_31 if named in (None, DRAFT_2020) else named, _COMPONENTS, address)


def require_known_version(document: Document) -> Embedding:
    if embedding := embedded_schemas(document.data):
        return embedding
    key = "openapi" if "openapi" in document.data else "swagger"
    raise Place(document, f"/{key}").error(
        f"has the version {document.data[key]!r}; Stipula reads Swagger 2.0 and OpenAPI 3.0 to 3.2"
    )
