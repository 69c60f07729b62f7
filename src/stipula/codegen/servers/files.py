"""The files that a service adds to a generated package."""

from stipula.codegen.clients.files import MODELS_MODULE, render_module, write_shared_files
from stipula.codegen.clients.plans import plan_api
from stipula.codegen.copying import PackagePart
from stipula.codegen.servers.operations import plan_http_service
from stipula.codegen.servers.signatures import AbstractMethod, annotate_keyword
from stipula.codegen.servers.tools import is_mcp, plan_mcp_service
from stipula.codegen.spelling import SpelledTypes
from stipula.codegen.text import docstring, json_literal, literal, render
from stipula.contract.http import operations_of
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract

_MCP_COPIED = [
    "codegen/clients/runtime/sides.py",
    "codegen/clients/runtime/tools.py",
    "codegen/servers/runtime/mcp_bindings.py",
    "codegen/servers/runtime/methods.py",
    "codegen/servers/runtime/tools.py",
    "runtime/serving/calls.py",
    "runtime/serving/checking.py",
    "runtime/serving/mcp_server.py",
    "runtime/serving/tools.py",
]
_HTTP_COPIED = [
    "codegen/clients/runtime/errors.py",
    "codegen/clients/runtime/routes.py",
    "codegen/servers/runtime/application.py",
    "codegen/servers/runtime/bindings.py",
    "codegen/servers/runtime/errors.py",
    "codegen/servers/runtime/exchanges.py",
    "codegen/servers/runtime/methods.py",
    "codegen/servers/runtime/replies.py",
    "codegen/servers/runtime/requests.py",
    "codegen/servers/runtime/security.py",
    "codegen/servers/runtime/streams.py",
    "runtime/serving/asgi.py",
    "runtime/serving/checking.py",
    "runtime/serving/refusals.py",
    "serialising",
    "wire/reading",
]
_MCP_REQUIREMENTS = ["anyio>=4.15", "mcp>=2.4"]
_HTTP_REQUIREMENTS = ["anyio>=4.15", "python-multipart>=0.0.18", "starlette>=1.2"]


def service_files(contract: Contract, spelled: SpelledTypes, runtime: str) -> PackagePart:
    """Write the service of a contract. `runtime` is the relative import of the copied modules."""
    if is_mcp(contract):
        return _write_mcp_service(contract, spelled, runtime)
    if any(each.kind is OPERATION for each in operations_of(contract)):
        return _write_http_service(contract, spelled, runtime)
    raise contract.place.error("has no tool or operation, so it can have no service")


def _write_mcp_service(contract: Contract, spelled: SpelledTypes, runtime: str) -> PackagePart:
    contract.require_sound()
    plan = plan_mcp_service(contract, spelled)
    methods = _write_methods(plan.methods)
    files = {
        "service.py": render_module(
            "tool_service", f"_typing.Any\n{methods}", runtime, methods=methods
        ),
        "_bindings.py": render(
            "bindings",
            runtime=runtime,
            module="mcp_bindings",
            record="McpBindings",
            bindings=json_literal(plan.bindings, levels=2),
            document=json_literal(contract.frozen, levels=3),
        ),
        "_models.py": MODELS_MODULE,
    }
    return PackagePart(files, _MCP_COPIED, _MCP_REQUIREMENTS)


def _write_http_service(contract: Contract, spelled: SpelledTypes, runtime: str) -> PackagePart:
    operations = [each for each in operations_of(contract) if each.kind is OPERATION]
    api = plan_api(spelled, operations)
    plan = plan_http_service(api, spelled)
    methods = _write_methods(plan.methods)
    annotations = [methods]
    for reply in plan.replies:
        annotations += ["_abc.Mapping _typing.Any", reply.body]
        annotations += [annotate_keyword(header) for header in reply.headers]
    service = render_module(
        "http_service",
        "\n".join(annotations),
        runtime,
        methods=methods,
        errors=api.errors,
        replies=plan.replies,
        docstring=docstring,
        literal=literal,
    )
    bindings = render(
        "bindings",
        runtime=runtime,
        module="bindings",
        record="Bindings",
        bindings=json_literal(plan.bindings, levels=2),
        document=json_literal(contract.frozen, levels=3),
    )
    files = {"service.py": service, "_bindings.py": bindings, **write_shared_files(api, runtime)}
    return PackagePart(files, _HTTP_COPIED, _HTTP_REQUIREMENTS)


def _write_methods(methods: list[AbstractMethod]) -> str:
    return "\n\n".join([method.write() for method in methods])
