"""Gathers the subjects that came or went together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from stipula.compare.causes.effects import Effect, Group
from stipula.compare.causes.joining import join
from stipula.compare.causes.moves import words_of
from stipula.compare.causes.renamed_subjects import find_renamed_subjects
from stipula.compare.causes.versions import Versions
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract, Subject
from stipula.documents.pointers import to_pointer, value_at
from stipula.schema.linked import referenced_names

WENT = "subject-removed"
CAME = "subject-added"

_SMALLEST_FAMILY = 3
_GAINS = ("output-variant-added", "input-widened", "undecided")


class SubjectGroups(NamedTuple):
    groups: list[Group]
    """The subjects that came or went, each with what followed from that."""
    others: Group


def group_subjects(effects: Sequence[Effect], versions: Versions) -> SubjectGroups:
    """Group the subjects that came or went into renames and families, and set the rest aside."""
    old = versions.old.contract
    new = versions.new.contract
    went = {effect.holder.subject: effect for effect in effects if effect.finding.rule == WENT}
    came = {effect.holder.subject: effect for effect in effects if effect.finding.rule == CAME}

    renamed: dict[Hashable, Group] = defaultdict(list)
    for rename in find_renamed_subjects(_look_up(old, went), _look_up(new, came)):
        renamed[rename.respelling] += [went.pop(rename.old), came.pop(rename.new)]

    removals = {name: [effect] for name, effect in went.items()}
    others: Group = []
    for effect in effects:
        if effect.finding.rule in (WENT, CAME):
            continue
        used = _find_definition_used(effect, old)
        if used is not None and used in removals:
            removals[used].append(effect)
        else:
            others.append(effect)

    groups = list(renamed.values())
    groups += _join_families(list(removals.values()), old, new)
    groups += _join_families([[effect] for effect in came.values()], new, old)
    return SubjectGroups(groups, others)


def _look_up(contract: Contract, effects: dict[str, Effect]) -> list[Subject]:
    """Return the named subjects. A finding about a live server may name one that is not here."""
    return [contract.subjects[name] for name in effects if name in contract.subjects]


def _find_definition_used(effect: Effect, old: Contract) -> str | None:
    """Name the definition to which a property or a variant referred, before it was removed."""
    edit = effect.finding.facts.edit
    if edit is None or effect.action not in ("removed", "variant") or effect.finding.rule in _GAINS:
        return None
    definition, keys = edit.location.old
    try:
        node = value_at(old.definitions[definition or ""], to_pointer(keys))
    except LookupError:
        return None
    names = referenced_names(node)
    if len(names) == 1:
        return names[0]
    return None


def _join_families(groups: list[Group], own: Contract, other: Contract) -> list[Group]:
    """Join those that only used each other, or that share a path or a word which `other` lacks."""
    names = [group[0].holder.subject for group in groups]
    if len(names) < 2:
        return groups
    family = set(names)
    users = _find_direct_users(own, family)
    telling_words = _find_telling_words(names, other)
    served_paths = set()
    for subject in other.subjects.values():
        if subject.kind is OPERATION:
            served_paths.update(_list_paths(subject))

    def find_kin(name: str) -> Iterator[Hashable]:
        yield name
        if not other.subjects:
            yield "the whole contract"
        if users[name] <= family:
            yield from users[name]
        subject = own.subjects.get(name)
        if subject and subject.kind is OPERATION:
            paths = _list_paths(subject)
            unserved = [path for path in paths if path not in served_paths]
            yield ("path", next(iter(unserved), paths[-1]))
        if name in telling_words:
            yield ("word", telling_words[name])

    return join(groups, map(find_kin, names))


def _find_direct_users(contract: Contract, names: set[str]) -> dict[str, set[str]]:
    users: dict[str, set[str]] = defaultdict(set)
    if names.isdisjoint(contract.definitions):
        return users
    for user, node in contract.definitions.items():
        for used in referenced_names(node):
            users[used].add(user)
    return users


def _find_telling_words(names: list[str], other: Contract) -> dict[str, str]:
    """Find for each name the word that most of the names have, and no subject of `other`."""
    elsewhere = set()
    for name in other.subjects:
        elsewhere.update(_list_stems(name))
    candidates = {}
    counts: Counter[str] = Counter()
    for name in names:
        candidates[name] = [word for word in _list_stems(name) if word not in elsewhere]
        counts.update(candidates[name])
    telling = {}
    for name, words in candidates.items():
        word = max(words, key=counts.__getitem__, default="")
        if counts[word] >= _SMALLEST_FAMILY:
            telling[name] = word
    return telling


def _list_paths(operation: Subject) -> list[str]:
    """List an operation's own path and those above it, the shortest first."""
    segments = operation.key.partition(" ")[2].split("/")
    return list(accumulate(segments, lambda path, segment: f"{path}/{segment}"))


def _list_stems(name: str) -> list[str]:
    return list(dict.fromkeys(word.removesuffix("s") for word in words_of(name)))
