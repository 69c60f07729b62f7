"""Plans the method that judges the credentials of each security scheme."""

from collections.abc import Iterable
from typing import NamedTuple

from stipula.codegen.clients.methods import python_names
from stipula.codegen.servers.runtime.bindings import SchemeBinding
from stipula.codegen.servers.signatures import AbstractMethod, claim_name
from stipula.codegen.spelling import Argument
from stipula.contract.http import Operation, SecurityScheme

_SCOPED_TYPES = ("oauth2", "openIdConnect")


class SchemePlan(NamedTuple):
    method: AbstractMethod
    binding: SchemeBinding


def plan_schemes(operations: Iterable[Operation], taken: set[str]) -> dict[str, SchemePlan]:
    """Plan each scheme that some operation requires. `taken` has the names of other methods."""
    schemes: dict[str, SecurityScheme] = {}
    scoped: set[str] = set()
    for operation in operations:
        for requirement in operation.security:
            for scheme, scopes in requirement.items():
                schemes |= dict.fromkeys(scheme.names, scheme)
                if scopes or scheme.type in _SCOPED_TYPES:
                    scoped.update(scheme.names)

    plans = {}
    for name, scheme in schemes.items():
        label = f"authenticate {name}"
        method_name = claim_name(python_names([label])[label], taken)
        arguments = [Argument(keyword, "", "str", True, "") for keyword in _name_keywords(scheme)]
        if name in scoped:
            arguments.append(Argument("scopes", "", "list[str]", True, "All must be granted."))
        description = (
            f"Return the user whom the scheme {name} lets in, or anything false to refuse."
        )
        binding = SchemeBinding(
            method=method_name,
            keywords=[each.name for each in arguments],
            location=scheme.location,
            parameter=scheme.parameter,
            scheme=scheme.scheme,
        )
        plans[name] = SchemePlan(
            AbstractMethod(method_name, arguments, "object", description), binding
        )
    return plans


def list_requirements(operation: Operation) -> list[dict[str, list[str]]]:
    """List the alternatives, each as the scopes of its schemes by their names."""
    alternatives = []
    for requirement in operation.security:
        needed: dict[str, list[str]] = {}
        for scheme, scopes in requirement.items():
            needed |= dict.fromkeys(scheme.names, sorted(scopes))
        alternatives.append(needed)
    return alternatives


def _name_keywords(scheme: SecurityScheme) -> list[str]:
    if not scheme.location:
        return []  # Nothing is sent in the request, as with mutual TLS.
    if scheme.scheme == "basic":
        return ["username", "password"]
    if scheme.type == "apiKey":
        return ["key"]
    return ["token"]
