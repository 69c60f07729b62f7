"""Decides whether a valid request was refused for its shape, which is a fault.

It may also have been refused by a rule that no schema can state. The service's words tell a part of
that. A few more requests tell the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus

from stipula.probing.plans import RequestPlan
from stipula.probing.refusals import blames_length, may_blame_shape, mentions, quotes_a_schema
from stipula.probing.trials import Trial, TrialRunner
from stipula.schema.values.edges import LONGEST_BEYOND_ASCII, RANDOM_TEXT
from stipula.schema.values.options import Option, Part, Strain
from stipula.schema.values.paths import name_at

_MOST_SIBLINGS_TRIED = 4
_MOST_CHOICES_TRIED = 8


async def is_refused_for_shape(plan: RequestPlan, runner: TrialRunner, trial: Trial) -> bool:
    """Judge a trial that has been shrunk to the options which bring its refusal on."""
    call = trial.call
    if len(trial.options) != 1 or not may_blame_shape(call):
        return False
    (option,) = trial.options
    if option.label == LONGEST_BEYOND_ASCII:
        # The service may forbid such letters, but it may not count their bytes.
        return blames_length(call) and await _passes_when_short(runner, option)
    if option.strain in (Strain.HARSH, Strain.HUGE):
        return False
    is_needed = option.is_absent or any(one.part is option.part for one in plan.base)
    if option.strain is Strain.ORDINARY or option.is_example or (is_needed and plan.base):
        # A made-up value may name nothing, and an update may have to change something.
        return quotes_a_schema(call)
    if _is_ordered(option):
        is_explained = mentions(call, name_at(option.part.path)) or quotes_a_schema(call)
        if call.status == HTTPStatus.BAD_REQUEST and not is_explained:
            return False
        return not await _passes_with_other_sibling(plan, runner, option)
    if option.is_enumerated and not quotes_a_schema(call):
        return not await _passes_with_other_choice(plan, runner, option)
    return not await _refuses_any_other_text(runner, option)


async def _passes_when_short(runner: TrialRunner, edge: Option) -> bool:
    """Tell whether the part takes letters beyond ASCII in a shorter text."""
    half = replace(edge, value=str(edge.value)[::2])
    return (await runner.run([half])).call.has_succeeded


async def _passes_with_other_choice(plan: RequestPlan, runner: TrialRunner, choice: Option) -> bool:
    """Tell whether it only clashes with another part, as two equal units of a conversion do."""
    companies = []
    for other in plan.valid:
        is_sibling = other.part.holder is choice.part.holder and other.part is not choice.part
        if is_sibling and other.is_enumerated and other.value is not None:
            companies.append([other])
    # A choice may also need a part that is optional for the others.
    fullest = [other for other in plan.fullest() if other.part is not choice.part]
    for company in [*companies[:_MOST_CHOICES_TRIED], fullest]:
        together = [choice, *company]
        if plan.space.can_take(together) and (await runner.run(together)).call.has_succeeded:
            return True
    return False


def _is_ordered(option: Option) -> bool:
    """Tell whether it is an edge of a number or a date, which a rule may compare with another."""
    if option.like is None:
        return False
    return type(option.value) in (int, float) or option.label.endswith((" date", " date-time"))


async def _passes_with_other_sibling(plan: RequestPlan, runner: TrialRunner, edge: Option) -> bool:
    """Tell whether the value is one end of a range, and passes once the other end has moved."""
    siblings = [part for part in plan.space.parts if part.holder is edge.part.holder]
    others = [part for part in siblings if part is not edge.part and _list_alike(part, edge)]
    for part in others[:_MOST_SIBLINGS_TRIED]:
        for far_end in _far_ends(part, edge):
            both = [edge, far_end]
            if plan.space.can_take(both) and (await runner.run(both)).call.has_succeeded:
                return True
    return False


def _list_alike(part: Part, edge: Option) -> list[Option]:
    """List the part's options that can be compared with the edge."""
    is_number = type(edge.value) in (int, float)
    alike = []
    for option in part.options:
        is_same_sort = (type(option.value) in (int, float)) == is_number
        if _is_ordered(option) and is_same_sort and option.strain is not Strain.HUGE:
            alike.append(option)
    return alike


def _far_ends(part: Part, edge: Option) -> Iterator[Option]:
    # Dates in ISO notation sort as their texts do.
    ordered = sorted(_list_alike(part, edge), key=lambda option: option.value)  # type: ignore[arg-type,return-value]
    yield from dict.fromkeys([ordered[0], ordered[-1]])
    yield from (option for option in ordered[1:-1] if option.value == edge.value)


async def _refuses_any_other_text(runner: TrialRunner, edge: Option) -> bool:
    """Tell whether the part names something, such as a time zone, so that few texts will do."""
    if edge.like is None or not isinstance(edge.value, str):
        return False
    for control in edge.part.options:
        if control.label == RANDOM_TEXT and control.like is edge.like:
            return not (await runner.run([control])).call.has_succeeded
    return False
