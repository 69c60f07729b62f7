"""The functions that start a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from stipula.compare.causes.tracing import trace_causes
from stipula.compare.changes import list_changes
from stipula.compare.contracts import judge_contracts
from stipula.compare.policy import Policy
from stipula.compare.report import Report
from stipula.contract.model import Contract
from stipula.errors import StipulaError
from stipula.sources.loading import OverlaySource, Source, load
from stipula.stack import stack_safe


def diff(
    old: Source,
    new: Source,
    *,
    direction: str | None = None,
    strict: bool = False,
    overlays: Sequence[OverlaySource] = (),
) -> Report:
    """Compare two versions of a contract, each a path, parsed JSON or a `Contract`.

    `direction` is "input", "output" or "both". It applies to plain schemas and definitions, which
    otherwise follow their use in OpenAPI `paths`, or get both. `strict` compares schemas as plain
    sets of values, with no assumption about what clients send or frameworks enforce. `overlays`
    are applied to both versions.

    >>> report = diff({"maximum": 100}, {"maximum": 50}, direction="input")
    >>> report.verdict, report.findings[0].rule, report.findings[0].witness
    ('breaking', 'input-bound-tightened', {'value': 51})
    """
    policy = Policy(direction=direction, strict=strict)
    return compare(load(old, overlays=overlays), load(new, overlays=overlays), policy)


@stack_safe
def compare(old: Contract, new: Contract, policy: Policy) -> Report:
    """Compare two loaded contracts under a team's policy."""
    _check_policy(policy, [*old.subjects, *new.subjects])
    changes = list_changes(_restrict(old, policy), _restrict(new, policy))
    return Report(changes, judge_contracts(old, new, policy), partial(trace_causes, old, new))


def _check_policy(policy: Policy, subjects: list[str]) -> None:
    if policy.direction not in (None, "input", "output", "both"):
        raise StipulaError(f"direction must be input, output or both, not {policy.direction!r}")
    for name in policy.subjects:
        if name not in subjects:
            message = f"neither version has a subject named {name!r}"
            for similar in get_close_matches(name, subjects, 1):
                message += f"; did you mean {similar!r}?"
            raise StipulaError(message)


def _restrict(contract: Contract, policy: Policy) -> Contract:
    """Keep only the subjects that the policy asks for."""
    if not policy.subjects:
        return contract
    subjects = {name: one for name, one in contract.subjects.items() if name in policy.subjects}
    return replace(contract, subjects=subjects, metadata={}, referenced={})
