"""The methods that a client has for each operation of an OpenAPI contract."""

import re
from dataclasses import replace

from stipula.codegen.clients.inputs import ANY, Input
from stipula.codegen.clients.methods import Method, write_dict
from stipula.codegen.clients.plans import OperationPlan
from stipula.codegen.spelling import Argument
from stipula.codegen.text import literal


def list_operation_methods(plan: OperationPlan) -> list[Method]:
    """An operation has a method for each way to read it: whole, as a stream, and page by page."""
    whole = Method(
        plan.name,
        [_widen(each) for each in plan.inputs],
        returns=plan.result or "None",
        call=f"{literal(plan.name)}, {_write_values(plan)}",
        description=plan.description,
        takes_others=plan.takes_others,
        deprecated=plan.operation.deprecated,
    )
    methods = []
    if plan.result is not None:
        methods.append(whole)
    if plan.item is not None:
        methods.append(replace(whole, name=plan.stream_name, kind="stream", returns=plan.item))
    if plan.page_item is not None:
        pages = replace(
            whole,
            name=plan.pages_name,
            kind="pages",
            # The other method's text is not repeated, as it would double a large client's size.
            arguments=[argument._replace(description="") for argument in whole.arguments],
            returns=f"{plan.result}, {plan.page_item}",
            description=f"Go through the pages of `{plan.name}`, or with `.items()` their items.",
        )
        methods.append(pages)
    return methods


def _widen(planned: Input) -> Argument:
    """A client also takes a file from a path or a stream, and None for what it leaves out."""
    argument = planned.argument
    annotation = argument.annotation
    if planned.location == "form":
        annotation = annotation.replace("list[bytes | File]", "_abc.Sequence[Upload]")
        annotation = annotation.replace("bytes | File", "Upload")
    elif planned.location == "body":
        annotation = re.sub(r"(^|\| )bytes($| \|)", r"\1Upload\2", annotation)
    if not argument.is_required and annotation != ANY and not annotation.endswith("| None"):
        annotation += " | None"
    return argument._replace(annotation=annotation)


def _write_values(plan: OperationPlan) -> str:
    """Write the dict that hands the arguments to the runtime, with a form's under `fields`."""
    values = {}
    fields = {}
    for each in plan.inputs:
        if each.location == "form":
            fields[each.key] = each.argument.name
        else:
            values[each.key] = each.argument.name
    if fields:
        values["fields"] = f"_given({write_dict(fields, with_others=plan.takes_others)})"
    return write_dict(values)
