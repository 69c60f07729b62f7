"""Gathers the effects of each decision.

Each step joins the groups that one kind of evidence ties together. An edit that runs through many
objects is taken out first, or it would tie them all into one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from stipula.compare.causes.effects import Effect, Holder, aspect_of
from stipula.compare.causes.versions import Versions, schemas_at
from stipula.compare.report import WORST_FIRST, Verdict
from stipula.schema.graphs import reachable

Group = list[Effect]
_Key = TypeVar("_Key", bound=Hashable)

_MANY_SUBJECTS = 3
_MANY_TYPES = 5
# An object in which this many properties came or went was designed anew.
_MANY_EDITS = 4


def group_effects(effects: Sequence[Effect], versions: Versions) -> list[Group]:
    shared, reshaped = _shared_edits(effects), _reshaped_objects(effects)

    def sameness(effect: Effect) -> Hashable:
        if effect.finding.verdict == "undecided":
            return ("undecided", effect.signature)
        if effect.is_of_property and _property_edit(effect) in shared:
            return _property_edit(effect)
        if effect.is_of_property or effect.action == "variant":
            is_joined = effect.holder in reshaped
            return (effect.holder, is_joined or effect.finding.verdict)
        return effect.signature

    groups = list(grouped(effects, sameness).values())
    groups = joined(groups, _written_edits)
    groups = joined(groups, _local_signatures)
    groups = joined(groups, _extent)
    groups = _with_their_tags(groups)
    groups = _with_their_companions(groups, shared)
    groups = _with_what_they_replace(groups, shared)
    groups = _with_their_likes(groups, shared)
    groups = _with_their_parts(groups, shared)
    groups = _with_their_siblings(groups)
    groups = _where_many(groups, partial(_listed_values, versions), 2)
    groups = _where_many(groups, _keyword_edit, _MANY_SUBJECTS)
    return _where_many(groups, _closed_result_that_grew, _MANY_TYPES)


def grouped(effects: Iterable[Effect], key: Callable[[Effect], _Key]) -> dict[_Key, Group]:
    groups: dict[_Key, Group] = defaultdict(list)
    for effect in effects:
        groups[key(effect)].append(effect)
    return groups


def joined(groups: list[Group], keys: Callable[[Group], Iterable[Hashable]]) -> list[Group]:
    """With any two groups that have a key in common made one."""
    first: dict[Hashable, int] = {}
    links: dict[int, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        for other in {first.setdefault(key, index) for key in keys(group)} - {index}:
            links[index].append(other)
            links[other].append(index)
    merged, seen = [], set[int]()
    for index in range(len(groups)):
        if index not in seen:
            members = sorted(reachable([index], links.__getitem__))
            seen.update(members)
            merged.append([effect for member in members for effect in groups[member]])
    return merged


def verdict_of(group: Group) -> Verdict:
    return min({effect.finding.verdict for effect in group}, key=WORST_FIRST.index)


def _property_edit(effect: Effect) -> tuple[str, str]:
    return (effect.action, effect.name)


def _shared_edits(effects: Sequence[Effect]) -> set[tuple[str, str]]:
    """Edits to a property that are a decision of their own, and no part of a type's redesign."""
    edits: dict[Holder, set[tuple[str, str]]] = defaultdict(set)
    for effect in effects:
        if effect.is_of_property:
            edits[effect.holder].add(_property_edit(effect))
    types = Counter(edit for own in set(map(frozenset, edits.values())) for edit in own)
    subjects: dict[tuple[str, str], set[str]] = defaultdict(set)
    for holder, own in edits.items():
        for edit in own if len(own) < _MANY_EDITS else ():
            subjects[edit].add(holder.subject)
    return {
        edit
        for edit, count in types.items()
        if count >= _MANY_TYPES or (count > 1 and len(subjects[edit]) >= _MANY_SUBJECTS)
    }


def _reshaped_objects(effects: Sequence[Effect]) -> set[Holder]:
    """Those that lost something, so that what they gained may stand in its place."""
    return {
        effect.holder
        for effect in effects
        if effect.action in ("removed", "variant") and effect.finding.verdict != "compatible"
    }


def _written_edits(group: Group) -> Iterable[Hashable]:
    """One edit has an effect in each direction, and in each subject that uses its definition."""
    for effect in group:
        facts = effect.finding.facts
        if isinstance(facts.edit, tuple) and effect.holder.side == "value":
            yield (effect.holder.subject, facts.edit)
        elif isinstance(facts.edit, tuple) and effect.action == "value" and facts.edit[2][0][0]:
            yield (facts.edit, effect.finding.verdict, *facts.constraints[1:])


def _local_signatures(group: Group) -> Iterable[Hashable]:
    """Copies of one type got the same edits. A new variant is one decision wherever it is."""
    yield (verdict_of(group), frozenset(effect.signature for effect in group))


def _extent(group: Group) -> Iterable[Hashable]:
    """Edits that were made in just the same places were made together."""
    verdict = verdict_of(group)
    if verdict == "review" and group[0].action == "other":
        yield (group[0].finding.rule, frozenset(effect.holder for effect in group))
    if verdict == "undecided" or group[0].action == "other":
        return
    if all(effect.action in ("value", "required", "variant") for effect in group):
        yield (verdict, "value", frozenset((*one.holder[:2], one.path) for one in group))
    if any(effect.action != "value" for effect in group):
        yield (verdict, "object", frozenset(effect.holder for effect in group))


def _is_shared(group: Group, shared: set[tuple[str, str]]) -> bool:
    return any(_property_edit(effect) in shared for effect in group)


def _with_their_tags(groups: list[Group]) -> list[Group]:
    """The listed values of a property follow the union that it lies in."""
    unions = {
        frozenset(effect.holder for effect in group)
        for group in groups
        if verdict_of(group) == "breaking" and any(one.action == "variant" for one in group)
    }

    def union(group: Group) -> Iterable[Hashable]:
        holders = frozenset(effect.holder for effect in group)
        if all(aspect_of(effect.finding) == "enum" for effect in group):
            holders = frozenset(holder._replace(path=holder.path[:-1]) for holder in holders)
        elif not any(effect.action == "variant" for effect in group):
            return ()
        return [holders] if holders in unions and verdict_of(group) == "breaking" else ()

    return joined(groups, union) if unions else groups


def _with_their_companions(groups: list[Group], shared: set[tuple[str, str]]) -> list[Group]:
    """A property that was added nowhere but beside another, and in most of its places."""
    extents = {
        id(group): {effect.holder for effect in group}
        for group in groups
        if verdict_of(group) == "breaking" and {one.action for one in group} == {"added"}
    }
    wide = [id(one) for one in groups if id(one) in extents and _is_shared(one, shared)]

    def leaders(group: Group) -> Iterable[Hashable]:
        own = extents.get(id(group), set())
        return (key for key in wide if own <= extents[key] and len(own) > 0.6 * len(extents[key]))

    return joined(groups, leaders)


def _with_what_they_replace(groups: list[Group], shared: set[tuple[str, str]]) -> list[Group]:
    """A widely added property replaces those that went wherever it came."""
    gains: dict[Holder, set[str]] = defaultdict(set)
    for group in groups:
        for effect in group:
            if effect.action == "added":
                gains[effect.holder].add(effect.name)

    def successors(group: Group) -> Iterable[Hashable]:
        is_shared = _is_shared(group, shared)
        if is_shared:
            yield from {one.name for one in group if one.action == "added"}
        if all(effect.action == "removed" for effect in group):
            gained = [gains[one.holder] for one in group if one.finding.verdict != "compatible"]
            counts = Counter(n for names in gained if is_shared or len(names) == 1 for n in names)
            for name, count in counts.items():
                if ("added", name) in shared and count * 4 >= len(gained) * 3:
                    yield name

    return joined(groups, successors)


def _with_their_parts(groups: list[Group], shared: set[tuple[str, str]]) -> list[Group]:
    """An edit that shows nowhere but in a value that was designed anew is a part of that."""
    wholes: dict[Holder, set[int]] = defaultdict(set)
    for index, group in enumerate(groups):
        if verdict_of(group) == "breaking" and not _is_shared(group, shared):
            for holder, own in grouped(group, lambda effect: effect.holder).items():
                if _is_redesign(own):
                    # One side of a tool is designed as a whole. A definition may be of any size.
                    wholes[holder if holder.side == "value" else holder._replace(path=())].add(
                        index
                    )

    def around(holder: Holder) -> set[int]:
        outer = (holder._replace(path=holder.path[:n]) for n in range(len(holder.path) + 1))
        return {index for one in outer for index in wholes.get(one, ())}

    positions = {id(group): index for index, group in enumerate(groups)}

    def whole(group: Group) -> Iterable[Hashable]:
        yield positions[id(group)]
        if wholes and verdict_of(group) != "undecided" and not _is_shared(group, shared):
            holders = {effect.holder for effect in group}
            yield from sorted(set.intersection(*map(around, holders)))[:1]

    return joined(groups, whole)


def _is_redesign(effects: Group) -> bool:
    edits = {_property_edit(one) for one in effects if one.action in ("added", "removed")}
    return len(edits) >= _MANY_EDITS and len({action for action, _ in edits}) == 2


def _with_their_likes(groups: list[Group], shared: set[tuple[str, str]]) -> list[Group]:
    """Types that lost or gained several of the same names, as a request and its result do."""
    edits = {
        id(group): {_property_edit(one) for one in group if one.action in ("added", "removed")}
        for group in groups
        if verdict_of(group) == "breaking" and not _is_shared(group, shared)
    }
    owners: dict[Hashable, list[int]] = defaultdict(list)
    for owner, own in edits.items():
        for edit in own:
            owners[edit].append(owner)

    def likes(group: Group) -> Iterable[Hashable]:
        yield id(group)
        own = edits.get(id(group), set())
        for other, count in Counter(other for edit in own for other in owners[edit]).items():
            losses = sum(action == "removed" for action, _ in own & edits[other])
            needed = min(_MANY_EDITS, len(own) / 2, len(edits[other]) / 2)
            if losses > 1 or count >= max(2, needed):
                yield other

    return joined(groups, likes)


def _where_many(groups: list[Group], key: Callable[[Group], Hashable], many: int) -> list[Group]:
    """Joins those that have one key, if there are so many that it is a pattern."""
    keys = {id(group): key(group) for group in groups}
    counts = Counter(keys.values())
    patterns = {own: [found] for own, found in keys.items() if found and counts[found] >= many}
    return joined(groups, lambda group: patterns.get(id(group), ()))


def _keyword_edit(group: Group) -> Hashable:
    """The same old and new keyword, under whatever name. Types are too few to tell by."""
    if not _is_of_keywords(group) or any(aspect_of(one.finding) == "type" for one in group):
        return None
    findings = (effect.finding for effect in group)
    return frozenset((one.rule, aspect_of(one), *one.facts.constraints[1:]) for one in findings)


def _is_of_keywords(group: Group) -> bool:
    return all(one.action == "value" and one.finding.verdict != "undecided" for one in group)


def _listed_values(versions: Versions, group: Group) -> Hashable:
    """The same names joined or left several lists."""
    if not _is_of_keywords(group) or any(aspect_of(one.finding) != "enum" for one in group):
        return None
    old, new = (
        {
            value
            for node in schemas_at(contract, group[0].holder)
            for value in node.get("enum", [node.get("const")])
            if isinstance(value, str)
        }
        for contract in versions
    )
    is_told = old and new and old != new
    return (verdict_of(group), frozenset(old - new), frozenset(new - old)) if is_told else None


def _with_their_siblings(groups: list[Group]) -> list[Group]:
    """One kind of constraint on several properties of an object, such as a limit on each."""

    def rules(group: Group) -> Iterable[tuple[Hashable, str]]:
        for one in group if _is_of_keywords(group) else ():
            yield (one.finding.rule, *one.holder[:2], one.path[:-1]), one.name

    counts = Counter(key for key, _ in {pair for group in groups for pair in rules(group)})
    return joined(
        groups, lambda own: (key for key, _ in rules(own) if counts[key] >= _MANY_SUBJECTS)
    )


def _closed_result_that_grew(group: Group) -> Hashable:
    """Such additions break only because the results were closed, and that is their one cause."""
    rules = {effect.finding.rule for effect in group if effect.finding.verdict != "compatible"}
    is_one_edit = len({effect.name for effect in group}) == 1
    subjects = {effect.holder.subject for effect in group}
    return rules == {"output-property-added"} and not (
        is_one_edit and len(subjects) > 2 * _MANY_TYPES
    )
