"""The files that a client adds to a generated package."""

import re
from pathlib import Path

from stipula import serialising
from stipula.codegen.clients.operations import HttpClient
from stipula.codegen.clients.tools import tool_methods
from stipula.codegen.copying import PackagePart
from stipula.codegen.spelling import SpelledTypes, qualified_imports
from stipula.codegen.text import docstring, json_literal, render
from stipula.contract.http import operations_of
from stipula.contract.kinds import OPERATION, TOOL
from stipula.contract.model import Contract

_RUNTIME = Path(__file__).with_name("runtime")
_SERIALISING = Path(serialising.__file__).parent
_NOQA = "# ruff: noqa: E501, I001, RUF100\n"
_IMPORTS = {
    "_abc": "import collections.abc as _abc",
    "_CallToolResult": "from mcp.types import CallToolResult as _CallToolResult",
    "_MISSING": "from pydantic import MISSING as _MISSING",
    "_deprecated": "from typing_extensions import deprecated as _deprecated",
    "_given": "from ._client.sides import given as _given",
}
_MODELS = '''"""The package's types, under the one name that the client's annotations use."""

from . import *  # noqa: F403, RUF100
'''


def client_files(contract: Contract, spelled: SpelledTypes, runtime: str) -> PackagePart:
    """By their paths in the package, and with what they require beyond the models."""
    tools = [subject for subject in contract.subjects.values() if subject.kind is TOOL]
    operations = [each for each in operations_of(contract) if each.kind is OPERATION]
    if tools:
        methods = list(tool_methods(tools, spelled))
        code = "\n\n".join(method.code(is_async=True) for method in methods)
        files = {"client.py": _module("tool_client", code, methods=code)}
        modules, requirement = ["tools"], "mcp>=2.4.1,<3"
    elif operations:
        files = _http_files(HttpClient(spelled, operations))
        modules, requirement = ["http", "requests", "responses", "routes"], "httpx2>=2.18,<3"
    else:
        raise contract.place.error("has no tool or operation, so it can have no client")
    for name in ("__init__", "sides", *modules):
        code = (_RUNTIME / f"{name}.py").read_text("utf-8")
        files[f"_client/{name}.py"] = _NOQA + code.replace(
            f"from {serialising.__name__}", "from .serialising"
        )
    return PackagePart(files | {"_models.py": _MODELS}, [], [requirement])


def _http_files(client: HttpClient) -> dict[str, str]:
    blocking, waiting = (
        "\n\n".join(method.code(is_async=is_async) for method in client.methods)
        for is_async in (False, True)
    )
    errors = [
        each._replace(description=docstring(each.description, "    ")) for each in client.errors
    ]
    return {
        "client.py": _module(
            "http_client",
            "\n".join(["_typing.Any", blocking, *(each.body for each in errors)]),
            credentials=client.credentials,
            errors=errors,
            blocking=blocking,
            waiting=waiting,
        ),
        "_routes.py": render("routes", routes=json_literal(client.routes, levels=1)),
        **{
            f"_client/serialising/{path.name}": _NOQA + path.read_text("utf-8")
            for path in sorted(_SERIALISING.glob("*.py"))
        },
    }


def _module(template: str, annotated: str, **values: object) -> str:
    words = set(re.findall(r"\w+", annotated))
    imports = [*qualified_imports(annotated), *(_IMPORTS[x] for x in _IMPORTS if x in words)]
    return render(template, imports=imports, uses_models="_models" in words, **values)
