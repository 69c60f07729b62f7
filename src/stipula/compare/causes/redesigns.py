"""Tells an edit that runs through many objects from the redesign of one, and groups each."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from stipula.compare.causes.effects import Effect, Group, Holder, PropertyEdit, group_by, verdict_of
from stipula.compare.causes.joining import Keys, join

MANY_SUBJECTS = 3
MANY_TYPES = 5
# An object in which this many properties came or went was designed anew.
_MANY_EDITS = 4


class Redesigns:
    """The steps of grouping that concern properties which came or went."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self._widespread = _find_widespread_edits(effects)
        # What these objects gained may stand in the place of what they lost.
        self._reshaped = set()
        for effect in effects:
            if effect.action in ("removed", "variant") and effect.finding.verdict != "compatible":
                self._reshaped.add(effect.holder)

    def find_first_key(self, effect: Effect) -> Hashable:
        """Return a key that is equal for effects which plainly belong together."""
        if effect.finding.verdict == "undecided":
            return ("undecided", effect.signature)
        if effect.is_of_property and effect.property_edit in self._widespread:
            return effect.property_edit
        if not (effect.is_of_property or effect.action == "variant"):
            return effect.signature
        if effect.holder in self._reshaped:
            return (effect.holder, "reshaped")
        return (effect.holder, effect.finding.verdict)

    def join_companions(self, groups: list[Group]) -> list[Group]:
        """Join a property that was added nowhere but beside another, and in most of its places."""
        extents: dict[int, set[Holder]] = {}
        for index, group in enumerate(groups):
            if verdict_of(group) == "breaking" and all(one.action == "added" for one in group):
                extents[index] = {effect.holder for effect in group}
        leaders = [index for index in extents if self._is_widespread(groups[index])]

        def find_leaders(index: int) -> Iterator[int]:
            own = extents.get(index, set())
            for leader in leaders:
                if own <= extents[leader] and len(own) > 0.6 * len(extents[leader]):
                    yield leader

        return join(groups, map(find_leaders, range(len(groups))))

    def join_replacements(self, groups: list[Group]) -> list[Group]:
        """Join a widely added property with those that went wherever it came."""
        gains: dict[Holder, set[str]] = defaultdict(set)
        for group in groups:
            for effect in group:
                if effect.action == "added":
                    gains[effect.holder].add(effect.name)
        return join(groups, (self._find_successors(group, gains) for group in groups))

    def join_similar_types(self, groups: list[Group]) -> list[Group]:
        """Join types that lost or gained several of the same names, as input and result do."""
        edits: dict[int, set[PropertyEdit]] = {}
        owners: dict[PropertyEdit, list[int]] = defaultdict(list)
        for index, group in enumerate(groups):
            if self._is_local_break(group):
                edits[index] = _comings_and_goings(group)
                for edit in edits[index]:
                    owners[edit].append(index)

        def find_similar(index: int) -> Iterator[int]:
            yield index
            own = edits.get(index, set())
            in_common: Counter[int] = Counter()
            for edit in own:
                in_common.update(owners[edit])
            for other, count in in_common.items():
                losses = sum(edit.action == "removed" for edit in own & edits[other])
                needed = min(_MANY_EDITS, len(own) / 2, len(edits[other]) / 2)
                if losses > 1 or count >= max(2, needed):
                    yield other

        return join(groups, map(find_similar, range(len(groups))))

    def join_parts_with_wholes(self, groups: list[Group]) -> list[Group]:
        """Join an edit that shows only in a value that was designed anew with that design."""
        wholes: dict[Holder, set[int]] = defaultdict(set)
        for index, group in enumerate(groups):
            if not self._is_local_break(group):
                continue
            for holder, own in group_by(group, lambda effect: effect.holder).items():
                if not _is_redesign(own):
                    continue
                # One side of a tool is designed as a whole. A definition may be of any size.
                if holder.side != "value":
                    holder = holder._replace(path=())
                wholes[holder].add(index)
        if not wholes:
            return groups

        def find_wholes_around(holder: Holder) -> set[int]:
            found: set[int] = set()
            for depth in range(len(holder.path) + 1):
                found.update(wholes.get(holder._replace(path=holder.path[:depth]), ()))
            return found

        def find_whole(index: int) -> Keys:
            group = groups[index]
            if verdict_of(group) == "undecided" or self._is_widespread(group):
                return [index]
            holders = {effect.holder for effect in group}
            around_all = set.intersection(*map(find_wholes_around, holders))
            return [index, min(around_all, default=index)]

        return join(groups, map(find_whole, range(len(groups))))

    def _find_successors(self, group: Group, gains: dict[Holder, set[str]]) -> Iterator[str]:
        is_widespread = self._is_widespread(group)
        if is_widespread:
            yield from {effect.name for effect in group if effect.action == "added"}
        if any(effect.action != "removed" for effect in group):
            return
        losses = [effect for effect in group if effect.finding.verdict != "compatible"]
        candidates: Counter[str] = Counter()
        for loss in losses:
            if is_widespread or len(gains[loss.holder]) == 1:
                candidates.update(gains[loss.holder])
        for name, count in candidates.items():
            if PropertyEdit("added", name) in self._widespread and count >= 0.75 * len(losses):
                yield name

    def _is_widespread(self, group: Group) -> bool:
        return any(effect.property_edit in self._widespread for effect in group)

    def _is_local_break(self, group: Group) -> bool:
        return verdict_of(group) == "breaking" and not self._is_widespread(group)


def _find_widespread_edits(effects: Sequence[Effect]) -> set[PropertyEdit]:
    """Find the edits to a property that are a decision of their own, and no part of a redesign."""
    edits: dict[Holder, set[PropertyEdit]] = defaultdict(set)
    for effect in effects:
        if effect.is_of_property:
            edits[effect.holder].add(effect.property_edit)
    # Objects that had just the same edits are taken for copies of one type.
    types: Counter[PropertyEdit] = Counter()
    for of_one_type in {frozenset(own) for own in edits.values()}:
        types.update(of_one_type)
    subjects: dict[PropertyEdit, set[str]] = defaultdict(set)
    for holder, own in edits.items():
        if len(own) < _MANY_EDITS:
            for edit in own:
                subjects[edit].add(holder.subject)

    widespread = set()
    for edit, count in types.items():
        if count >= MANY_TYPES or (count > 1 and len(subjects[edit]) >= MANY_SUBJECTS):
            widespread.add(edit)
    return widespread


def _comings_and_goings(effects: Group) -> set[PropertyEdit]:
    return {effect.property_edit for effect in effects if effect.action in ("added", "removed")}


def _is_redesign(effects: Group) -> bool:
    edits = _comings_and_goings(effects)
    return len(edits) >= _MANY_EDITS and {edit.action for edit in edits} == {"added", "removed"}
