"""The ways into a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from stipula.compare.causes.tracing import causes_of
from stipula.compare.changes import literal_changes
from stipula.compare.contracts import findings_between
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
    otherwise follow their use in OpenAPI `paths`, or get both. `strict` drops the assumption that
    senders use only declared names in open objects. `overlays` are applied to both versions.

    >>> report = diff({"maximum": 100}, {"maximum": 50}, direction="input")
    >>> report.verdict, report.findings[0].rule, report.findings[0].witness
    ('breaking', 'input-bound-tightened', {'value': 51})
    """
    return compare(
        load(old, overlays=overlays),
        load(new, overlays=overlays),
        Policy(direction=direction, strict=strict),
    )


@stack_safe
def compare(old: Contract, new: Contract, policy: Policy) -> Report:
    _check(policy, [*old.subjects, *new.subjects])
    changes = literal_changes(_restricted(old, policy), _restricted(new, policy))
    return Report(changes, findings_between(old, new, policy), partial(causes_of, old, new))


def _check(policy: Policy, subjects: list[str]) -> None:
    if policy.direction not in (None, "input", "output", "both"):
        raise StipulaError(f"direction must be input, output or both, not {policy.direction!r}")
    for name in policy.subjects:
        if name not in subjects:
            hint = "".join(f"; did you mean {n!r}?" for n in get_close_matches(name, subjects, 1))
            raise StipulaError(f"neither version has a subject named {name!r}{hint}")


def _restricted(contract: Contract, policy: Policy) -> Contract:
    if not policy.subjects:
        return contract
    subjects = {name: one for name, one in contract.subjects.items() if name in policy.subjects}
    return replace(contract, subjects=subjects, metadata={}, referenced={})
