"""Gathers the subjects that came or went together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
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
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*|.", re.DOTALL)
_PROSE = ("title", "description")


def group_subjects(effects: Sequence[Effect], versions: Versions) -> tuple[list[Group], Group]:
    """The groups of those that came or went, and all other effects."""
    went = {one.holder.subject: one for one in effects if one.finding.rule == WENT}
    came = {one.holder.subject: one for one in effects if one.finding.rule == CAME}
    renamed: dict[Hashable, Group] = defaultdict(list)
    for before, after in _with_likewise_renamed(_renames(went, came, versions), went, came):
        renamed[_respelling(before, after)] += [went.pop(before), came.pop(after)]
    gone = {name: [effect] for name, effect in went.items()}
    others: Group = []
    for effect in effects:
        if effect.finding.rule not in (WENT, CAME):
            used = _definition_used(effect, versions.old) if gone else None
            (others if used is None else gone.get(used, others)).append(effect)
    old, new = versions
    added = [[effect] for effect in came.values()]
    return [
        *renamed.values(),
        *_families([*gone.values()], old, new),
        *_families(added, new, old),
    ], others


def _renames(went: Iterable[str], came: Iterable[str], versions: Versions) -> list[tuple[str, str]]:
    """The pairs that are plainly one subject, and that could pair in no other way."""
    if not (went and came):
        return []
    alike: dict[tuple[str, Hashable], tuple[list[Subject], ...]] = defaultdict(lambda: ([], []))
    for index, (names, contract) in enumerate(zip((went, came), versions, strict=True)):
        for subject in map(contract.subjects.__getitem__, names):
            for evidence, value in _likenesses(subject):
                alike[evidence, (subject.kind, value)][index].append(subject)
    pairs = {
        (old[0].name, new[0].name)
        for (evidence, _), (old, new) in alike.items()
        if len(old) == len(new) == 1 and _is_plain(evidence, old[0], new[0])
    }
    uses = Counter(end for pair in pairs for end in enumerate(pair))
    return sorted(pair for pair in pairs if all(uses[end] == 1 for end in enumerate(pair)))


def _is_plain(evidence: str, old: Subject, new: Subject) -> bool:
    """Reading and deleting a file take the same input, so a schema needs more beside it."""
    before, after = set(words_of(old.name)), set(words_of(new.name))
    if evidence in ("schemas", "properties") and not (before <= after or after <= before):
        return evidence == "schemas" and _prose(old) == _prose(new)
    return True


def _respelling(old: str, new: str) -> tuple[str, str]:
    """What differs between two names, in whole words: `v1` and `v2`."""
    if words_of(old) == words_of(new):
        return "", ""
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    for end in (0, -1):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
    return "".join(before), "".join(after)


def _with_likewise_renamed(
    pairs: list[tuple[str, str]], went: Collection[str], came: Collection[str]
) -> list[tuple[str, str]]:
    """A respelling that several have shown pairs others too, though their schemas differ."""
    counts = Counter(_respelling(*pair) for pair in pairs)
    renamed, taken = dict(pairs), {new for _, new in pairs}
    for (old, new), count in counts.items():
        for name in went if count > 1 else ():
            for heir in (name.replace(old, new, 1), name.removesuffix(old) + new):
                if heir in came and heir not in taken and name not in renamed:
                    renamed[name] = heir
                    taken.add(heir)
    return sorted(renamed.items())


def _likenesses(subject: Subject) -> Iterator[tuple[str, Hashable]]:
    yield "spelling", "".join(words_of(subject.name)) or subject.name
    if isinstance(operation_id := subject.metadata.get("operationId"), str):
        yield "operation id", operation_id
        return
    schemas = [_without_prose(written) for written in subject.written.values()]
    if prose := _prose(subject):
        yield "all but the name", (repr(schemas), prose)
    # Many have the schema of a bare string or an empty object, which shows no kinship.
    objects = [schema for schema in schemas if isinstance(schema, dict)]
    if any(schema.get("properties") or schema.get("enum") for schema in objects):
        yield "schemas", repr(schemas)
    if objects and isinstance(names := objects[0].get("properties"), dict) and names:
        yield "properties", frozenset(names)


def _prose(subject: Subject) -> str:
    fields = subject.entry if isinstance(subject.entry, dict) else {}
    return str(fields.get("summary") or fields.get("description") or "")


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
