"""Running every rule over a contract."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple, get_args

from stipula.contract.http import Operation
from stipula.contract.model import Contract
from stipula.documents.pointers import Json
from stipula.lint.clients import Client, clients_named
from stipula.lint.rule import LintRule
from stipula.lint.rules import RULES
from stipula.lint.target import Hit, LintTarget, Severity, first_claims_in
from stipula.stack import stack_safe


@dataclass(frozen=True)
class Problem:
    rule: str
    severity: Severity
    subject: str
    message: str
    file: str
    line: int | None
    clients: tuple[str, ...]
    fix: str

    def to_dict(self) -> dict[str, Json]:
        return {**asdict(self), "clients": list(self.clients)}


class _Found(NamedTuple):
    rule: LintRule
    subject: str
    hit: Hit
    is_shared: bool
    """Whether it lies outside its operation, which then only happens to be the first to use it."""

    def identities(self) -> set[tuple[str | None, ...]]:
        facts = self.hit.facts or (self.hit.message,)
        owner = self.hit.place.pointer if self.is_shared else self.subject
        return {(self.rule.id, owner, self.hit.severity, fact) for fact in facts}


@stack_safe
def lint(
    contract: Contract, *, clients: Iterable[str] = (), baseline: Contract | None = None
) -> tuple[Problem, ...]:
    """The contract's problems, errors first, and then by rule.

    The warnings of `clients` become errors. With a `baseline`, problems that it had too are left
    out, and those that show only in comparison with it are added.
    """
    required = clients_named(clients)
    found = list(_find(contract, baseline))
    if baseline is not None:
        is_anywhere = any(entry.is_shared for entry in found)
        affected = None if is_anywhere else {entry.subject for entry in found}
        known = {key for entry in _find(baseline, None, affected) for key in entry.identities()}
        found = [entry for entry in found if not entry.identities() <= known]
    problems = dict.fromkeys(_problem(entry, required) for entry in found)
    order = get_args(Severity)
    return tuple(sorted(problems, key=lambda p: (order.index(p.severity), p.rule, p.subject)))


def _find(
    contract: Contract, baseline: Contract | None, only: set[str] | None = None
) -> Iterator[_Found]:
    first_claims = first_claims_in(contract)
    for name, subject in contract.subjects.items():
        if only is None or name in only:
            target = LintTarget(subject, contract, baseline, first_claims)
            for rule in RULES.values():
                if rule.kinds is None or subject.kind in rule.kinds:
                    yield from (
                        _Found(rule, name, hit, _is_shared(hit, target))
                        for hit in rule.check(target)
                    )


def _is_shared(hit: Hit, target: LintTarget) -> bool:
    own = target.subject.place
    is_inside = hit.place.document is own.document and hit.place.pointer.startswith(own.pointer)
    return isinstance(target.subject, Operation) and not is_inside


def _problem(found: _Found, required: frozenset[Client]) -> Problem:
    rule, subject, hit, _ = found
    severity = hit.severity or rule.severity
    clients = rule.clients if hit.concerns_clients else ()
    if severity == "warning" and required.intersection(clients):
        severity = "error"
    location = hit.place.location()
    names = tuple(map(str, clients))
    return Problem(
        rule.id, severity, subject, hit.message, location.file, location.line, names, rule.fix
    )
