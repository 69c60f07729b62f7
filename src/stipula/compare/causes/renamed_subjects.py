"""Tells, where that is plain, that a subject which went and one which came are the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, Literal, NamedTuple

from stipula.compare.causes.moves import words_of
from stipula.contract.kinds import SubjectKind
from stipula.contract.model import Subject
from stipula.documents.json_types import JsonValue
from stipula.schema.traversal import map_subschemas

_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*|.", re.DOTALL)
_PROSE = ("title", "description")


class Respelling(NamedTuple):
    """What differs between two names, in whole words, such as `v1` and `v2`."""

    old: str
    new: str


class Rename(NamedTuple):
    """The old and the new name of one subject."""

    old: str
    new: str

    @property
    def respelling(self) -> Respelling:
        if words_of(self.old) == words_of(self.new):
            return Respelling("", "")
        before = _PIECE.findall(self.old)
        after = _PIECE.findall(self.new)
        for end in (0, -1):
            while before and after and before[end] == after[end]:
                del before[end], after[end]
        return Respelling("".join(before), "".join(after))


class _Likeness(NamedTuple):
    """Something that a subject keeps when it is renamed."""

    sort: Literal["spelling", "operation id", "all but the name", "schemas", "properties"]
    kind: SubjectKind
    value: Hashable


def find_renamed_subjects(went: list[Subject], came: list[Subject]) -> list[Rename]:
    if not (went and came):
        return []
    renames = _find_plain_renames(went, came)
    new_names = {rename.old: rename.new for rename in renames}
    free = {subject.name for subject in came}.difference(new_names.values())

    # A respelling that several have shown pairs others too, though their schemas differ.
    for (old, new), count in Counter(rename.respelling for rename in renames).items():
        if count < 2:
            continue
        for subject in went:
            name = subject.name
            for heir in (name.replace(old, new, 1), name.removesuffix(old) + new):
                if heir in free and name not in new_names:
                    new_names[name] = heir
                    free.remove(heir)
    return sorted(Rename(old, new) for old, new in new_names.items())


def _find_plain_renames(went: list[Subject], came: list[Subject]) -> list[Rename]:
    """Find the pairs that are plainly one subject, and that could pair in no other way."""
    new_by_likeness = _index_by_likeness(came)
    candidates = set()
    for likeness, old in _index_by_likeness(went).items():
        new = new_by_likeness[likeness]
        if len(old) == len(new) == 1 and _is_convincing(likeness, old[0], new[0]):
            candidates.add(Rename(old[0].name, new[0].name))
    old_uses = Counter(rename.old for rename in candidates)
    new_uses = Counter(rename.new for rename in candidates)
    return sorted(one for one in candidates if old_uses[one.old] == new_uses[one.new] == 1)


def _index_by_likeness(subjects: list[Subject]) -> dict[_Likeness, list[Subject]]:
    index: dict[_Likeness, list[Subject]] = defaultdict(list)
    for subject in subjects:
        for likeness in _list_likenesses(subject):
            index[likeness].append(subject)
    return index


def _list_likenesses(subject: Subject) -> Iterator[_Likeness]:
    kind = subject.kind
    yield _Likeness("spelling", kind, "".join(words_of(subject.name)) or subject.name)
    operation_id = subject.metadata.get("operationId")
    if isinstance(operation_id, str):
        yield _Likeness("operation id", kind, operation_id)
        return
    schemas = [_without_prose(written) for written in subject.written.values()]
    if _prose_of(subject):
        yield _Likeness("all but the name", kind, (repr(schemas), _prose_of(subject)))
    # Many have the schema of a bare string or an empty object, which shows no kinship.
    objects = [schema for schema in schemas if isinstance(schema, dict)]
    if any(schema.get("properties") or schema.get("enum") for schema in objects):
        yield _Likeness("schemas", kind, repr(schemas))
    if objects and objects[0].get("properties") and isinstance(objects[0]["properties"], dict):
        yield _Likeness("properties", kind, frozenset(objects[0]["properties"]))


def _is_convincing(likeness: _Likeness, old: Subject, new: Subject) -> bool:
    """Tell whether two subjects are alike enough for one to be the other, renamed.

    Equal schemas are not enough, since reading and deleting a file take the same input.
    """
    if likeness.sort not in ("schemas", "properties"):
        return True
    before = set(words_of(old.name))
    after = set(words_of(new.name))
    if before <= after or after <= before:
        return True
    return likeness.sort == "schemas" and _prose_of(old) == _prose_of(new)


def _prose_of(subject: Subject) -> str:
    entry = subject.entry
    if not isinstance(entry, dict):
        return ""
    return str(entry.get("summary") or entry.get("description") or "")


def _without_prose(schema: JsonValue) -> Any:
    if not isinstance(schema, dict):
        return schema
    bare = map_subschemas(schema, _without_prose)
    assert isinstance(bare, dict)
    return {key: bare[key] for key in sorted(bare) if key not in _PROSE}
