"""Plans the service of an OpenAPI contract, from the plan that its client is written from."""

from typing import NamedTuple

from stipula.codegen.clients.plans import ApiPlan, OperationPlan
from stipula.codegen.servers.keywords import KeywordPlan, plan_keywords
from stipula.codegen.servers.results import ErrorSampler, ReplyClass, plan_result
from stipula.codegen.servers.runtime.bindings import Bindings, OperationBinding
from stipula.codegen.servers.security import list_requirements, plan_schemes
from stipula.codegen.servers.signatures import AbstractMethod
from stipula.codegen.spelling import SpelledTypes


class HttpServicePlan(NamedTuple):
    methods: list[AbstractMethod]
    replies: list[ReplyClass]
    bindings: Bindings


def plan_http_service(api: ApiPlan, spelled: SpelledTypes) -> HttpServicePlan:
    service = HttpServicePlan([], [], Bindings(schemes={}, operations={}))
    taken = {plan.name for plan in api.operations}
    schemes = plan_schemes([plan.operation for plan in api.operations], taken)
    for name, scheme in schemes.items():
        service.methods.append(scheme.method)
        service.bindings["schemes"][name] = scheme.binding

    sampler = ErrorSampler()
    for plan in api.operations:
        keywords = plan_keywords(spelled, plan)
        result = plan_result(spelled, plan)
        method = AbstractMethod(
            plan.name, keywords.arguments, result.returns, _describe(plan), plan.takes_others
        )
        service.methods.append(method)
        service.replies.extend(result.classes)
        service.bindings["operations"][plan.name] = _bind(plan, keywords, sampler)
    return service


def _bind(plan: OperationPlan, keywords: KeywordPlan, sampler: ErrorSampler) -> OperationBinding:
    fields = [each for each in plan.inputs if each.location == "form"]
    others = [each for each in plan.inputs if each.location != "form"]
    return OperationBinding(
        base_paths=list(plan.operation.base_paths),
        keywords={each.key: each.argument.name for each in others},
        defaults=keywords.defaults,
        field_keywords={each.key: each.argument.name for each in fields},
        spread_media_types=keywords.spread_media_types,
        takes_others=plan.takes_others,
        security=list_requirements(plan.operation),
        samples=sampler.sample(plan),
    )


def _describe(plan: OperationPlan) -> str:
    if not plan.errors:
        return plan.description
    return f"{plan.description}\n\nIt may raise {', '.join(each.name for each in plan.errors)}."
