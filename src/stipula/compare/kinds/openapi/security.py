"""Who may call an operation. Every old way in must still satisfy some new one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Message
from stipula.compare.kinds.openapi.pairs import MessagePair, with_witness
from stipula.compare.pending import PendingFinding
from stipula.contract.http import Operation, SecurityRequirement, SecurityScheme
from stipula.documents.document import Place
from stipula.documents.pointers import Json

_PART = "security"


class _Grant(NamedTuple):
    """What a client holds for one scheme."""

    scheme: SecurityScheme
    scopes: frozenset[str]
    flow: str | None


def security_findings(pair: MessagePair) -> Iterator[PendingFinding]:
    sender, receiver = pair.sender.operation, pair.receiver.operation
    if sender.security == receiver.security == ({},):
        return
    facts = [_facts(one.operation) for one in (pair.old, pair.new)]
    if locked_out := _locked_out(sender, receiver):
        held, needed = _in_words(locked_out[0]), _ways_in(receiver)
        if pair.direction == "input":
            message = f"Callers with {held} are no longer let in. They need {needed}."
        else:
            message = f"Requests may now come with {held}. Old subscribers expect {needed}."
        holders = _edited_scheme(pair)
        finding = pair.finding("security-tightened", message, _PART, facts, holders=holders)
        yield with_witness(finding, _refused_request(pair, locked_out))
    elif facts[0] != facts[1] and _locked_out(receiver, sender):
        ways = _ways_in(pair.new.operation)
        message = f"The operation is now called with {ways}."
        yield pair.finding("security-loosened", message, _PART, facts, holders=_edited_scheme(pair))
    yield from _moved_urls(pair)


def sent_as_credentials(operation: Operation) -> list[set[str]]:
    """For each way in, the keys that its credentials would have as parameters."""
    return [{_key(scheme) for scheme in requirement} for requirement in operation.security]


def _key(scheme: SecurityScheme) -> str:
    return f"{scheme.location} {scheme.parameter}"


def _locked_out(sender: Operation, receiver: Operation) -> list[tuple[_Grant, ...]]:
    """A client uses one requirement, and one flow of each scheme in it."""
    always_sent = {key for key, parameter in sender.parameters.items() if parameter.required}

    def has(held: tuple[_Grant, ...], scheme: SecurityScheme, scopes: frozenset[str]) -> bool:
        if scheme.type == "apiKey" and _key(scheme) in always_sent:
            return True
        return any(
            one.scheme == scheme and scopes <= one.scopes and one.flow in (scheme.flows or [None])
            for one in held
        )

    return [
        held
        for requirement in sender.security
        for held in product(*map(_credentials, requirement.items()))
        if not any(all(has(held, *need) for need in other.items()) for other in receiver.security)
    ]


def _credentials(need: tuple[SecurityScheme, frozenset[str]]) -> list[_Grant]:
    flows: list[str | None] = [*need[0].flows]
    return [_Grant(*need, flow) for flow in flows or [None]]


def _refused_request(pair: MessagePair, locked_out: list[tuple[_Grant, ...]]) -> str | None:
    """A token does not show its scopes or its flow, so only a missing credential can be seen."""
    for held in locked_out:
        sent = {(_key(one.scheme), one.scheme.scheme) for one in held}
        if all(
            any(scheme.location and (_key(scheme), scheme.scheme) not in sent for scheme in other)
            for other in pair.receiver.operation.security
        ):
            requirement = {one.scheme: one.scopes for one in held}
            caller = replace(pair.sender.operation, security=(requirement,))
            return pair.writer.text(Message(caller), pair.receiver)
    return None


def _edited_scheme(pair: MessagePair) -> tuple[Place, Place] | None:
    """Where the operation asks for the same by name, the scheme that is not what it was."""
    before, after = (
        [(scheme, scopes) for one in message.operation.security for scheme, scopes in one.items()]
        for message in (pair.old, pair.new)
    )
    names = [[[s.name for s in one] for one in m.operation.security] for m in (pair.old, pair.new)]
    if names[0] != names[1] or [need[1] for need in before] != [need[1] for need in after]:
        return None
    schemes = ((old[0], new[0]) for old, new in zip(before, after, strict=True))
    edited = (
        one for one in schemes if one[0] != one[1] or one[0].flows.keys() != one[1].flows.keys()
    )
    return next(((old.place, new.place) for old, new in edited), None)


def _moved_urls(pair: MessagePair) -> Iterator[PendingFinding]:
    before, after = (
        {
            (flow, field, url): scheme
            for requirement in message.operation.security
            for scheme in requirement
            for flow, urls in scheme.flows.items()
            for field, url in urls.items()
        }
        for message in (pair.old, pair.new)
    )
    for (flow, field, url), old in before.items():
        new = next((scheme for key, scheme in after.items() if key[0] == flow), None)
        if new and (flow, field, url) not in after:
            message = f"The {field} of {new.name} is no longer {url}."
            holders = (old.place, new.place)
            yield pair.finding("url-changed", message, _PART, [flow, field, url], holders=holders)


def _facts(operation: Operation) -> Json:
    return sorted(
        sorted(
            [s.type, s.location, s.parameter, s.scheme, sorted(s.flows), sorted(scopes)]
            for s, scopes in requirement.items()
        )
        for requirement in operation.security
    )


def _ways_in(operation: Operation) -> str:
    return wording.listed(dict.fromkeys(map(_demanded, operation.security)))


def _demanded(requirement: SecurityRequirement) -> str:
    needs = requirement.items()
    return _in_words(tuple(_Grant(s, scopes, "/".join(s.flows)) for s, scopes in needs))


def _in_words(held: tuple[_Grant, ...]) -> str:
    def described(scheme: SecurityScheme, scopes: frozenset[str], flow: str | None) -> str:
        how = _key(scheme) if scheme.type == "apiKey" else flow or scheme.scheme or scheme.type
        return f"{scheme.name} ({', '.join([how, *sorted(scopes)])})"

    return " and ".join(described(*one) for one in held) or "no credentials"
