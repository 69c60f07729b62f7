"""Gathers the subjects that came or went together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

from stipula.compare.causes.effects import Effect
from stipula.compare.causes.grouping import Group, joined
from stipula.compare.causes.moves import words_of
from stipula.compare.causes.versions import Versions, node_at
from stipula.contract.kinds import OPERATION
from stipula.contract.model import Contract, Subject
from stipula.documents.pointers import Json
from stipula.schema.linked import referenced_names
from stipula.schema.traversal import map_subschemas

WENT, CAME = "subject-removed", "subject-added"
_FAMILY = 3
_PROSE = ("title", "description")


def group_subjects(effects: Sequence[Effect], versions: Versions) -> tuple[list[Group], Group]:
    """The groups of those that came or went, and all other effects."""
    went = {one.holder.subject: one for one in effects if one.finding.rule == WENT}
    came = {one.holder.subject: one for one in effects if one.finding.rule == CAME}
    renamed = [[went.pop(old), came.pop(new)] for old, new in _renames(went, came, versions)]
    gone = {name: [effect] for name, effect in went.items()}
    others: Group = []
    for effect in effects:
        if effect.finding.rule not in (WENT, CAME):
            used = _definition_used(effect, versions.old) if gone else None
            (others if used is None else gone.get(used, others)).append(effect)
    old, new = versions
    added = [[effect] for effect in came.values()]
    return [*renamed, *_families([*gone.values()], old, new), *_families(added, new, old)], others


def _renames(went: Iterable[str], came: Iterable[str], versions: Versions) -> list[tuple[str, str]]:
    """The pairs that nothing but the name tells apart, and that could pair in no other way."""
    if not (went and came):
        return []
    alike: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for index, (names, contract) in enumerate(zip((went, came), versions, strict=True)):
        for name in names:
            for likeness in _likenesses(contract.subjects[name]):
                alike[likeness][index].append(name)
    pairs = {(old[0], new[0]) for old, new in alike.values() if len(old) == len(new) == 1}
    uses = Counter(end for pair in pairs for end in enumerate(pair))
    return sorted(pair for pair in pairs if all(uses[end] == 1 for end in enumerate(pair)))


def _likenesses(subject: Subject) -> Iterator[Hashable]:
    if isinstance(operation_id := subject.metadata.get("operationId"), str):
        yield operation_id
        return
    schemas = [_without_prose(written) for written in subject.written.values()]
    prose = subject.entry.get("description") if isinstance(subject.entry, dict) else None
    if isinstance(prose, str) and prose:
        yield (subject.kind, repr(schemas), prose)
    # Many have the schema of a bare string or an empty object, which shows no kinship.
    if any(isinstance(one, dict) and (one.get("properties") or one.get("enum")) for one in schemas):
        yield (subject.kind, repr(schemas))


def _without_prose(schema: Json) -> Json:
    if not isinstance(schema, dict):
        return schema
    bare = map_subschemas(schema, _without_prose)
    return {key: bare[key] for key in sorted(bare) if key not in _PROSE}


def _definition_used(effect: Effect, old: Contract) -> str | None:
    """The one that a property or a variant referred to, before it was removed."""
    edit = effect.finding.facts.edit
    if effect.action not in ("removed", "variant") or not isinstance(edit, tuple):
        return None
    is_gain = effect.finding.rule in ("output-variant-added", "input-widened", "undecided")
    names = () if is_gain else referenced_names(node_at(old, *edit[2][0]) or {})
    return names[0] if len(names) == 1 else None


def _families(groups: list[Group], own: Contract, other: Contract) -> list[Group]:
    """Those that only each other used, or that share a path or a word which the other lacks."""
    names = [group[0].holder.subject for group in groups]
    if len(names) < 2:
        return groups
    users: dict[str, set[str]] = defaultdict(set)
    for user, node in own.definitions.items() if own.definitions.keys() & names else ():
        for used in referenced_names(node):
            users[used].add(user)
    elsewhere = {word for name in other.subjects for word in _stems(name)}
    words = {name: [word for word in _stems(name) if word not in elsewhere] for name in names}
    counts = Counter(word for own_words in words.values() for word in own_words)

    served = {
        path for one in other.subjects.values() if one.kind is OPERATION for path in _paths(one)
    }

    def kin(group: Group) -> Iterator[Hashable]:
        yield (name := group[0].holder.subject)
        if not other.subjects:
            yield None
        if users[name] <= words.keys():
            yield from users[name]
        if (subject := own.subjects[name]).kind is OPERATION:
            paths = _paths(subject)
            yield ("path", next((path for path in paths if path not in served), paths[-1]))
        word = max(words[name], key=counts.__getitem__, default="")
        if counts[word] >= _FAMILY:
            yield ("word", word)

    return joined(groups, kin)


def _paths(operation: Subject) -> list[str]:
    """Its own and those above it, the shortest first."""
    return list(accumulate(operation.key.partition(" ")[2].split("/"), "{}/{}".format))


def _stems(name: str) -> list[str]:
    return list(dict.fromkeys(word.removesuffix("s") for word in words_of(name)))
