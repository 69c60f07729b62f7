"""Who may call an operation. Every old way in must still satisfy some new one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from stipula.compare import wording
from stipula.compare.kinds.openapi.messages import Message
from stipula.compare.kinds.openapi.pairs import MessagePair, Places
from stipula.compare.pending import PendingFinding, Witness
from stipula.contract.http import Operation, SecurityRequirement, SecurityScheme
from stipula.documents.json_types import JsonArray

_PART = "security"


class _Grant(NamedTuple):
    """What a client holds for one scheme."""

    scheme: SecurityScheme
    scopes: frozenset[str]
    flow: str | None

    def satisfies(self, scheme: SecurityScheme, scopes: frozenset[str]) -> bool:
        if self.scheme != scheme or not scopes <= self.scopes:
            return False
        if scheme.flows:
            return self.flow in scheme.flows
        return self.flow is None


_Credentials = tuple[_Grant, ...]
"""All that one client holds. It meets one requirement, by one flow of each scheme in it."""


class _FlowUrl(NamedTuple):
    flow: str
    field: str
    url: str


def judge_security(pair: MessagePair) -> Iterator[PendingFinding]:
    sender = pair.sender.operation
    receiver = pair.receiver.operation
    if sender.security == receiver.security == ({},):
        return
    old_facts = _list_facts(pair.old.operation)
    new_facts = _list_facts(pair.new.operation)
    facts = [old_facts, new_facts]
    locked_out = _find_locked_out(sender, receiver)
    if locked_out:
        yield _judge_lockout(pair, locked_out, facts)
    else:
        yield from _judge_replaced_schemes(pair)
        if old_facts != new_facts and _find_locked_out(receiver, sender):
            message = f"The operation is now called with {_describe_ways_in(pair.new.operation)}."
            places = _find_edited_scheme(pair)
            yield pair.make_finding("security-loosened", message, _PART, facts, places=places)
    yield from _judge_flow_urls(pair)


def _judge_lockout(
    pair: MessagePair, locked_out: list[_Credentials], facts: JsonArray
) -> PendingFinding:
    held = _describe_credentials(locked_out[0])
    needed = _describe_ways_in(pair.receiver.operation)
    if pair.direction == "input":
        message = f"Callers with {held} are no longer let in. They need {needed}."
    else:
        message = f"Requests may now come with {held}. Old subscribers expect {needed}."
    places = _find_edited_scheme(pair)
    finding = pair.make_finding("security-tightened", message, _PART, facts, places=places)
    for credentials in locked_out:
        if _is_visibly_refused(credentials, pair.receiver.operation):
            requirement = {grant.scheme: grant.scopes for grant in credentials}
            caller = Message(replace(pair.sender.operation, security=(requirement,)))
            finding.witness = Witness(None, pair.writer.write(caller, pair.receiver))
            break
    return finding


def _judge_replaced_schemes(pair: MessagePair) -> Iterator[PendingFinding]:
    """Report a move to a scheme that looks the same on the wire, but may need other secrets.

    No document shows whether such a scheme was only renamed.
    """
    receiver = pair.receiver.operation
    for held in pair.sender.operation.security:
        held_names = _list_names(held) | _list_renamed_keys(pair, held)
        lookalikes = []
        for needed in receiver.security:
            if needed.keys() <= held.keys():
                lookalikes.append(_list_names(needed))
        if not lookalikes or any(names <= held_names for names in lookalikes):
            continue
        sent = wording.join_words(sorted(held_names - lookalikes[0]), "and")
        expected = wording.join_words(sorted(lookalikes[0] - held_names), "and")
        # Old is the sender of an input, so choosing by role also turns the roles back.
        before = pair.choose_sender(sent, expected)
        after = pair.choose_receiver(sent, expected)
        fact = f"The scheme {after} takes the place of {before}."
        if not sent:
            fact = f"The scheme {expected} is needed beside another of its type."
        message = f"{fact} They are sent alike, but credentials for one may not hold for the other."
        yield pair.make_finding("security-scheme-replaced", message, _PART, [before, after])


def _list_renamed_keys(pair: MessagePair, held: SecurityRequirement) -> set[str]:
    """List the receiver's new names for the sender's API keys.

    A key is known by the name under which it is sent, unless a document tells two such apart.
    """
    sender = pair.choose_sender(pair.context.old, pair.context.new)
    components = sender.metadata.get("components") or {}
    defined = components.get("securitySchemes") or sender.metadata.get("securityDefinitions") or {}
    renamed = set()
    for requirement in pair.receiver.operation.security:
        for scheme in requirement:
            if scheme.type == "apiKey" and scheme in held and scheme.name not in defined:
                renamed.add(scheme.name)
    return renamed


def _list_names(requirement: SecurityRequirement) -> set[str]:
    names: set[str] = set()
    for scheme in requirement:
        names.update(scheme.names)
    return names


def _find_locked_out(sender: Operation, receiver: Operation) -> list[_Credentials]:
    always_sent = {key for key, parameter in sender.parameters.items() if parameter.required}
    locked_out = []
    for requirement in sender.security:
        choices = [_list_grants(scheme, scopes) for scheme, scopes in requirement.items()]
        for credentials in product(*choices):
            if not any(_meets(credentials, always_sent, need) for need in receiver.security):
                locked_out.append(credentials)
    return locked_out


def _list_grants(scheme: SecurityScheme, scopes: frozenset[str]) -> list[_Grant]:
    return [_Grant(scheme, scopes, flow) for flow in scheme.flows] or [_Grant(scheme, scopes, None)]


def _meets(
    credentials: _Credentials, always_sent: set[str], requirement: SecurityRequirement
) -> bool:
    for scheme, scopes in requirement.items():
        # A credential that was described as a required parameter is still the same credential.
        is_described_anew = scheme.type == "apiKey" or not (credentials or scopes)
        if scheme.key in always_sent and is_described_anew:
            continue
        if not any(grant.satisfies(scheme, scopes) for grant in credentials):
            return False
    return True


def _is_visibly_refused(credentials: _Credentials, receiver: Operation) -> bool:
    """Tell whether a request with these credentials would plainly lack one that is needed.

    A token does not show its scopes or its flow, so only a missing credential can be seen.
    """
    sent = {(grant.scheme.key, grant.scheme.scheme) for grant in credentials}
    for requirement in receiver.security:
        visible = {(scheme.key, scheme.scheme) for scheme in requirement if scheme.location}
        if visible <= sent:
            return False
    return True


def _find_edited_scheme(pair: MessagePair) -> Places | None:
    """Where the operation asks for the same by name, find the scheme that is not what it was."""
    old = pair.old.operation.security
    new = pair.new.operation.security
    if list(map(_scopes_by_name, old)) != list(map(_scopes_by_name, new)):
        return None
    for old_requirement, new_requirement in zip(old, new, strict=True):
        for before, after in zip(old_requirement, new_requirement, strict=True):
            if before != after or before.flows.keys() != after.flows.keys():
                return Places(before.place, after.place)
    return None


def _scopes_by_name(requirement: SecurityRequirement) -> list[tuple[str, frozenset[str]]]:
    return [(scheme.name, scopes) for scheme, scopes in requirement.items()]


def _judge_flow_urls(pair: MessagePair) -> Iterator[PendingFinding]:
    old_urls = _index_flow_urls(pair.old.operation)
    new_urls = _index_flow_urls(pair.new.operation)
    for lost, old in old_urls.items():
        successors = [scheme for one, scheme in new_urls.items() if one.flow == lost.flow]
        if successors and lost not in new_urls:
            new = successors[0]
            message = f"The {lost.field} of {new.name} is no longer {lost.url}."
            places = Places(old.place, new.place)
            yield pair.make_finding("url-changed", message, _PART, list(lost), places=places)


def _index_flow_urls(operation: Operation) -> dict[_FlowUrl, SecurityScheme]:
    schemes = {}
    for requirement in operation.security:
        for scheme in requirement:
            for flow, urls in scheme.flows.items():
                for field, url in urls.items():
                    schemes[_FlowUrl(flow, field, url)] = scheme
    return schemes


def _list_facts(operation: Operation) -> JsonArray:
    """List what the ways in need, in an order that does not depend on the document's."""
    ways_in = []
    for requirement in operation.security:
        needs = []
        for scheme, scopes in requirement.items():
            sent = [scheme.type, scheme.location, scheme.parameter, scheme.scheme]
            needs.append([*sent, sorted(scheme.flows), sorted(scopes)])
        ways_in.append(sorted(needs))
    return sorted(ways_in)


def _describe_ways_in(operation: Operation) -> str:
    descriptions = []
    for requirement in operation.security:
        needs = requirement.items()
        grants = [_Grant(scheme, scopes, "/".join(scheme.flows)) for scheme, scopes in needs]
        descriptions.append(_describe_credentials(tuple(grants)))
    return wording.join_words(dict.fromkeys(descriptions))


def _describe_credentials(credentials: _Credentials) -> str:
    descriptions = []
    for scheme, scopes, flow in credentials:
        how = flow or scheme.scheme or scheme.type
        if scheme.type == "apiKey":
            how = scheme.key
        descriptions.append(f"{scheme.name} ({', '.join([how, *sorted(scopes)])})")
    return " and ".join(descriptions) or "no credentials"
