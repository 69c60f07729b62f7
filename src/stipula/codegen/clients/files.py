"""The files that a client adds to a generated package."""

import re

from stipula.codegen.clients.methods import Method
from stipula.codegen.clients.operations import list_operation_methods
from stipula.codegen.clients.plans import ApiPlan, plan_api
from stipula.codegen.clients.tools import tool_methods
from stipula.codegen.copying import PackagePart
from stipula.codegen.spelling import QUALIFIED_IMPORTS, SpelledTypes
from stipula.codegen.text import docstring, json_literal, literal, render
from stipula.contract.http import SecurityScheme, operations_of
from stipula.contract.kinds import OPERATION, TOOL
from stipula.contract.model import Contract

_RUNTIME = "codegen/clients/runtime"
_TOOL_MODULES = ("sides", "tools")
_HTTP_MODULES = (
    *("bodies", "calls", "credentials", "errors", "http", "oauth", "pages", "parameters"),
    *("responses", "retries", "routes", "servers", "sides", "streams"),
)

# A module imports each of these only if its code uses the name.
_IMPORTS = {
    "_abc": "import collections.abc as _abc",
    "_CallToolResult": "from mcp.types import CallToolResult as _CallToolResult",
    "_MISSING": "from pydantic import MISSING as _MISSING",
    "_deprecated": "from typing_extensions import deprecated as _deprecated",
    "_given": "from {runtime}.codegen.clients.runtime.sides import given as _given",
}
MODELS_MODULE = '''"""The package's types, under the one name that the client's annotations use."""

from . import *  # noqa: F403, RUF100
'''


def client_files(contract: Contract, spelled: SpelledTypes, runtime: str) -> PackagePart:
    """Write the client of a contract. `runtime` is the relative import of the copied modules."""
    tools = [subject for subject in contract.subjects.values() if subject.kind is TOOL]
    if tools:
        return _write_tool_client(tool_methods(tools, spelled), runtime)
    operations = [each for each in operations_of(contract) if each.kind is OPERATION]
    if operations:
        return _write_http_client(plan_api(spelled, operations), runtime)
    raise contract.place.error("has no tool or operation, so it can have no client")


def _write_tool_client(methods: list[Method], runtime: str) -> PackagePart:
    code = _write_methods(methods, is_async=True)
    files = {
        "client.py": render_module("tool_client", code, runtime, methods=code),
        "_models.py": MODELS_MODULE,
    }
    copied = [f"{_RUNTIME}/{module}.py" for module in _TOOL_MODULES]
    return PackagePart(files, copied, ["mcp>=2.4"])


def _write_http_client(plan: ApiPlan, runtime: str) -> PackagePart:
    methods = []
    for operation in plan.operations:
        methods += list_operation_methods(operation)
    blocking = _write_methods(methods, is_async=False)

    # The template's own annotations need `_typing` and `_abc`.
    annotated = "\n".join(["_typing.Any _abc.Mapping", blocking])
    client = render_module(
        "http_client",
        annotated,
        runtime,
        credentials={each.name: _annotate_secret(each.scheme) for each in plan.credentials},
        errors=plan.errors,
        blocking=blocking,
        waiting=_write_methods(methods, is_async=True),
    )
    files = {"client.py": client, **write_shared_files(plan, runtime)}
    copied = ["serialising", *[f"{_RUNTIME}/{module}.py" for module in _HTTP_MODULES]]
    return PackagePart(files, copied, ["anyio>=4.15", "httpx2>=2.11"])


def write_shared_files(plan: ApiPlan, runtime: str) -> dict[str, str]:
    """Write the modules that the client and the service of an OpenAPI contract both import."""
    errors = [
        each._replace(description=docstring(each.description, "    "), body=literal(each.body))
        for each in plan.errors
    ]
    bodies = "\n".join([each.body for each in plan.errors])
    routes = {operation.name: operation.route for operation in plan.operations}
    return {
        "_errors.py": render_module("errors", bodies, runtime, errors=errors),
        "_routes.py": render("routes", runtime=runtime, routes=json_literal(routes, levels=1)),
        "_models.py": MODELS_MODULE,
    }


def _annotate_secret(scheme: SecurityScheme) -> str:
    if scheme.scheme == "basic":
        return "tuple[str, str]"
    if scheme.scheme == "bearer":
        # Many documents list a plain bearer token where an OAuth server hands it out.
        return "Secret | ClientCredentials | RefreshToken"
    return "Secret"


def _write_methods(methods: list[Method], *, is_async: bool) -> str:
    return "\n\n".join([method.write(is_async=is_async) for method in methods])


def render_module(template: str, annotated: str, runtime: str, **values: object) -> str:
    """`annotated` is the code whose names decide what the module imports."""
    words = set(re.findall(r"\b_\w+", annotated))
    imports = list(QUALIFIED_IMPORTS)
    imports += [line.format(runtime=runtime) for name, line in _IMPORTS.items() if name in words]
    uses_models = "_models" in words
    return render(template, runtime=runtime, imports=imports, uses_models=uses_models, **values)
