"""Runs every rule over a contract."""

from collections.abc import Collection, Container, Hashable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple, get_args

from stipula.contract.http import Operation
from stipula.contract.model import Contract, Subject
from stipula.documents.json_types import JsonObject
from stipula.lint.clients import Client, look_up_clients
from stipula.lint.nodes import Hit, Severity
from stipula.lint.rule import LintRule
from stipula.lint.rules import RULES
from stipula.lint.target import LintTarget, find_first_claims
from stipula.schema.values.solving import SchemaProver
from stipula.stack import stack_safe

_WORST_FIRST = get_args(Severity)


@dataclass(frozen=True)
class Problem:
    """One thing in a contract that a specification forbids, or that some clients refuse."""

    rule: str
    severity: Severity
    subject: str
    message: str
    file: str
    line: int | None
    clients: tuple[str, ...]
    fix: str

    def to_dict(self) -> JsonObject:
        return {**asdict(self), "clients": list(self.clients)}


class _Found(NamedTuple):
    """A hit, with the rule that made it and the subject in which it was found."""

    rule: LintRule
    subject: Subject
    hit: Hit

    @property
    def is_shared(self) -> bool:
        """Whether it lies outside its operation, which only happens to be the first to use it."""
        own = self.subject.place
        place = self.hit.place
        is_inside = place.document is own.document and place.pointer.startswith(own.pointer)
        return isinstance(self.subject, Operation) and not is_inside

    def list_identities(self) -> set[Hashable]:
        """Return what it has in common with the same problem in another version."""
        owner = self.subject.name
        if self.is_shared:
            owner = self.hit.place.pointer
        facts = self.hit.facts or (self.hit.message,)
        return {(self.rule.id, owner, self.hit.severity, fact) for fact in facts}


@stack_safe
def lint(
    contract: Contract, *, clients: Iterable[str] = (), baseline: Contract | None = None
) -> tuple[Problem, ...]:
    """List the contract's problems, errors first, and then by rule.

    The warnings of `clients` become errors. With a `baseline`, problems that it had too are left
    out, and those that show only in comparison with it are added.
    """
    required = look_up_clients(clients)
    found = list(_apply_rules(contract, baseline, contract.subjects, RULES.values()))
    if baseline is not None:
        found = _keep_new(found, baseline)
    problems = dict.fromkeys(_make_problem(entry, required) for entry in found)
    return tuple(sorted(problems, key=_rank))


def _apply_rules(
    contract: Contract,
    baseline: Contract | None,
    names: Container[str],
    rules: Collection[LintRule],
) -> Iterator[_Found]:
    first_claims = find_first_claims(contract)
    prover = SchemaProver()
    for name, subject in contract.subjects.items():
        if name not in names:
            continue
        target = LintTarget(subject, contract, baseline, first_claims, prover)
        for rule in rules:
            if rule.kinds is None or subject.kind in rule.kinds:
                for hit in rule.check(target):
                    yield _Found(rule, subject, hit)


def _keep_new(found: list[_Found], baseline: Contract) -> list[_Found]:
    # A problem in a shared part may have been found through any operation of the baseline.
    names: Container[str] = {entry.subject.name for entry in found}
    if any(entry.is_shared for entry in found):
        names = baseline.subjects
    broken_rules = {entry.rule.id: entry.rule for entry in found}
    known: set[Hashable] = set()
    for entry in _apply_rules(baseline, None, names, broken_rules.values()):
        known.update(entry.list_identities())
    return [entry for entry in found if not entry.list_identities() <= known]


def _make_problem(found: _Found, required: frozenset[Client]) -> Problem:
    rule = found.rule
    hit = found.hit
    clients: tuple[Client, ...] = ()
    if hit.concerns_clients:
        clients = rule.clients
    severity = hit.severity or rule.severity
    if severity == "warning" and required.intersection(clients):
        severity = "error"
    location = hit.place.location()
    return Problem(
        rule=rule.id,
        severity=severity,
        subject=found.subject.name,
        message=hit.message,
        file=location.file,
        line=location.line,
        clients=tuple(str(client) for client in clients),
        fix=rule.fix,
    )


def _rank(problem: Problem) -> tuple[int, str, str]:
    return (_WORST_FIRST.index(problem.severity), problem.rule, problem.subject)
