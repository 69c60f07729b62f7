"""The versions of OpenAPI, and where each keeps its schemas."""

import re

from stipula.documents.document import Document, Place
from stipula.documents.json_types import JsonObject, JsonValue
from stipula.schema.dialects import DRAFT_2020, dialect_named
from stipula.schema.openapi_dialects import OPENAPI_30, OPENAPI_31, SWAGGER_2
from stipula.schema.resources import Embedding

_COMPONENTS = "/components/schemas"


def is_openapi(data: JsonValue) -> bool:
    """Recognise an OpenAPI document, but not a file of settings with a section of that name."""
    return isinstance(data, dict) and type(data.get(_version_key(data))) in (str, int, float)


def embedded_schemas(data: JsonValue) -> Embedding | None:
    """Say how an OpenAPI document holds its schemas, if Stipula reads its version."""
    if not isinstance(data, dict) or not is_openapi(data):
        return None
    version = str(data[_version_key(data)])
    if re.fullmatch(r"2(\.0)*", version):
        return Embedding(SWAGGER_2, "/definitions")
    if re.match(r"3($|\.0)", version):
        return Embedding(OPENAPI_30, _COMPONENTS)
    if not re.match(r"3\.[1-9]", version):
        return None
    dialect = dialect_named(data.get("jsonSchemaDialect"))
    if dialect is None or dialect is DRAFT_2020:
        dialect = OPENAPI_31
    address = data.get("$self")
    if not isinstance(address, str):
        address = ""
    return Embedding(dialect, _COMPONENTS, address)


def require_known_version(document: Document) -> Embedding:
    embedding = embedded_schemas(document.data)
    if embedding:
        return embedding
    key = _version_key(document.data)
    raise Place(document, f"/{key}").error(
        f"has the version {document.data[key]!r}; Stipula reads Swagger 2.0 and OpenAPI 3.0 to 3.2"
    )


def _version_key(data: JsonObject) -> str:
    if "openapi" in data:
        return "openapi"
    return "swagger"
