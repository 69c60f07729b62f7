"""Plans a service's method for each tool, prompt and resource of an MCP contract."""

from typing import NamedTuple

from stipula.codegen.clients.methods import python_names
from stipula.codegen.clients.tools import tool_methods
from stipula.codegen.servers.runtime.mcp_bindings import McpBindings, MethodBinding
from stipula.codegen.servers.signatures import AbstractMethod, claim_name
from stipula.codegen.spelling import Argument, SpelledTypes
from stipula.contract.kinds import LISTINGS, PROMPT, RESOURCE, TEMPLATE, TOOL
from stipula.contract.model import Contract, Subject


class McpServicePlan(NamedTuple):
    methods: list[AbstractMethod]
    bindings: McpBindings


def plan_mcp_service(contract: Contract, spelled: SpelledTypes) -> McpServicePlan:
    plan = McpServicePlan([], McpBindings(tools={}, prompts={}, resources={}, resourceTemplates={}))
    subjects = contract.subjects.values()
    _add_tools(plan, [subject for subject in subjects if subject.kind is TOOL], spelled)

    # Tools are named first, since theirs are the client's names too.
    taken = {method.name for method in plan.methods}
    for subject in subjects:
        if subject.kind is PROMPT:
            method = _plan_method(subject, "prompt", _list_prompt_arguments(subject), taken)
            plan.bindings["prompts"][subject.metadata["name"]] = _bind(method)
        elif subject.kind is RESOURCE:
            method = _plan_method(subject, "resource", [], taken)
            plan.bindings["resources"][subject.metadata["uri"]] = _bind(method)
        elif subject.kind is TEMPLATE:
            method = _plan_method(subject, "resource", _list_variables(subject), taken)
            plan.bindings["resourceTemplates"][subject.metadata["uriTemplate"]] = _bind(method)
        else:
            continue
        plan.methods.append(method)
    return plan


def is_mcp(contract: Contract) -> bool:
    kinds = [listing.kind for listing in LISTINGS.values()]
    return any(subject.kind in kinds for subject in contract.subjects.values())


def _add_tools(plan: McpServicePlan, tools: list[Subject], spelled: SpelledTypes) -> None:
    for tool, called in zip(tools, tool_methods(tools, spelled), strict=True):
        if tool.written["input"].get("type") != "object":
            # A client would refuse the whole list of tools, and not say which is at fault.
            raise tool.place.error(
                f'MCP requires "type": "object" in the inputSchema of {tool.name}'
            )
        output = spelled.side(tool.name, "output") or "str"
        returns = f"MaybeAwaitable[{output} | _CallToolResult]"
        method = AbstractMethod(
            called.name, called.arguments, returns, called.description, called.takes_others
        )
        binding = _bind(method)
        if called.takes_others:
            binding["takes_others"] = True
        if called.arguments and spelled.arguments(tool.name, "input") is None:
            binding["takes_whole"] = True
        plan.methods.append(method)
        plan.bindings["tools"][tool.name] = binding


def _plan_method(
    subject: Subject, noun: str, arguments: list[Argument], taken: set[str]
) -> AbstractMethod:
    label = f"{noun} {subject.metadata.get('name') or subject.name.partition(':')[2]}"
    name = claim_name(python_names([label])[label], taken)
    keywords = python_names([each.wire_name for each in arguments])
    named = [each._replace(name=keywords[each.wire_name]) for each in arguments]
    description = f"{subject.metadata.get('description') or ''}\n\n{subject.name}"
    return AbstractMethod(name, named, f"MaybeAwaitable[{noun.title()}Result]", description)


def _bind(method: AbstractMethod) -> MethodBinding:
    keywords = {each.wire_name: each.name for each in method.arguments}
    return MethodBinding(method=method.name, keywords=keywords)


def _list_prompt_arguments(prompt: Subject) -> list[Argument]:
    arguments: dict[str, Argument] = {}
    for each in prompt.metadata.get("arguments") or []:
        if not isinstance(each, dict) or not isinstance(each.get("name"), str):
            raise prompt.place.error("each argument of a prompt must have a name")
        is_required = bool(each.get("required"))
        description = str(each.get("description") or "")
        arguments[each["name"]] = Argument("", each["name"], "str", is_required, description)
    return list(arguments.values())


def _list_variables(template: Subject) -> list[Argument]:
    from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate  # It is slow to import.

    try:
        parsed = UriTemplate.parse(template.metadata["uriTemplate"])
    except InvalidUriTemplate as error:
        raise template.place.error(f"this URI template cannot be served: {error}") from None
    arguments = []
    for variable in parsed.variables:
        annotation = "list[str]" if variable.explode else "str"
        is_required = variable.name not in parsed.query_variable_names
        arguments.append(Argument("", variable.name, annotation, is_required, ""))
    return arguments
