"""Gathers the effects of each decision.

Each step joins the groups that one kind of evidence ties together. An edit that runs through many
objects is taken out first, or it would tie them all into one.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from stipula.compare.causes.effects import Effect, Group, Holder, group_by, verdict_of
from stipula.compare.causes.joining import Keys, join, join_where_many
from stipula.compare.causes.redesigns import MANY_SUBJECTS, MANY_TYPES, Redesigns
from stipula.compare.causes.versions import Version, Versions


def group_effects(effects: Sequence[Effect], versions: Versions) -> list[Group]:
    redesigns = Redesigns(effects)
    groups = list(group_by(effects, redesigns.find_first_key).values())
    groups = join(groups, map(_written_edits, groups))
    groups = join(groups, map(_signatures, groups))
    groups = join(groups, map(_extents, groups))
    groups = _join_tags_with_their_unions(groups)
    groups = redesigns.join_companions(groups)
    groups = redesigns.join_replacements(groups)
    groups = redesigns.join_similar_types(groups)
    groups = redesigns.join_parts_with_wholes(groups)
    groups = _join_siblings(groups)
    groups = join_where_many(groups, [_listed_values(group, versions) for group in groups], 2)
    groups = join_where_many(groups, [_keyword_edits(group) for group in groups], MANY_SUBJECTS)
    return join_where_many(groups, [_is_closed_result_growing(one) for one in groups], MANY_TYPES)


def _written_edits(group: Group) -> Iterator[Hashable]:
    """Yield a key for each edit as it was written.

    One edit has an effect in each direction, and in each subject that uses its definition.
    """
    for effect in group:
        facts = effect.finding.facts
        if facts.edit is None:
            continue
        if effect.holder.side == "value":
            yield (effect.holder.subject, facts.edit)
        elif effect.action == "value" and facts.edit.location.old.definition:
            yield (facts.edit, effect.finding.verdict, facts.digests)


def _signatures(group: Group) -> Iterator[Hashable]:
    """Yield a key that is shared by the copies of one type, which all got the same edits."""
    yield (verdict_of(group), frozenset(effect.signature for effect in group))


def _extents(group: Group) -> Iterator[Hashable]:
    """Yield a key for the places of a group. Edits in just the same places were made together."""
    verdict = verdict_of(group)
    actions = {effect.action for effect in group}
    if group[0].action == "other":
        if verdict == "review":
            yield (group[0].finding.rule, _holders_of(group))
        return
    if verdict == "undecided":
        return
    if actions <= {"value", "required", "variant"}:
        values = frozenset(effect.holder._replace(path=effect.path) for effect in group)
        yield (verdict, "value", values)
    if actions != {"value"}:
        yield (verdict, "object", _holders_of(group))


def _holders_of(group: Group) -> frozenset[Holder]:
    return frozenset(effect.holder for effect in group)


def _join_tags_with_their_unions(groups: list[Group]) -> list[Group]:
    """Join an edit to a tag's listed values with the edit to the variants of its union."""

    def has_variants(group: Group) -> bool:
        return any(effect.action == "variant" for effect in group)

    breaking = [group for group in groups if verdict_of(group) == "breaking"]
    unions = {_holders_of(group) for group in breaking if has_variants(group)}
    if not unions:
        return groups

    def find_union(group: Group) -> Keys:
        holders = _holders_of(group)
        if all(effect.aspect == "enum" for effect in group):
            holders = frozenset(holder._replace(path=holder.path[:-1]) for holder in holders)
        elif not has_variants(group):
            return []
        if holders in unions and verdict_of(group) == "breaking":
            return [holders]
        return []

    return join(groups, map(find_union, groups))


def _join_siblings(groups: list[Group]) -> list[Group]:
    """Join one sort of constraint on several properties of an object, such as a limit on each."""

    def rule_in_object(effect: Effect) -> Hashable:
        return (effect.finding.rule, effect.holder._replace(path=effect.path[:-1]))

    properties: set[tuple[Hashable, str]] = set()
    keys: list[list[Hashable]] = []
    for group in groups:
        keys.append([])
        if _is_of_keywords(group):
            keys[-1] = [rule_in_object(effect) for effect in group]
            properties.update(zip(keys[-1], [effect.name for effect in group], strict=True))
    counts = Counter(key for key, _ in properties)
    frequent = {key for key, count in counts.items() if count >= MANY_SUBJECTS}
    return join(groups, map(frequent.intersection, keys))


def _is_of_keywords(group: Group) -> bool:
    return all(one.action == "value" and one.finding.verdict != "undecided" for one in group)


def _keyword_edits(group: Group) -> Hashable:
    """Return the old and new keywords, under whatever name. Types are too few to tell by."""
    if not _is_of_keywords(group) or any(effect.aspect == "type" for effect in group):
        return None
    return frozenset((one.finding.rule, one.aspect, one.finding.facts.digests) for one in group)


def _listed_values(group: Group, versions: Versions) -> Hashable:
    """Return the names that joined and left a list. Several lists may have had the same edit."""
    if not _is_of_keywords(group) or any(effect.aspect != "enum" for effect in group):
        return None
    old = _listed_names(versions.old, group[0].holder)
    new = _listed_names(versions.new, group[0].holder)
    if not old or not new or old == new:
        return None
    return (verdict_of(group), old - new, new - old)


def _listed_names(version: Version, holder: Holder) -> frozenset[str]:
    values = []
    for node in version.schemas_at(holder):
        values += node.get("enum", [node.get("const")])
    return frozenset(value for value in values if isinstance(value, str))


def _is_closed_result_growing(group: Group) -> bool:
    """Tell whether a group only adds properties to closed results.

    Such additions break only because the results were closed, and that is their one cause.
    """
    rules = {effect.finding.rule for effect in group if effect.finding.verdict != "compatible"}
    if rules != {"output-property-added"}:
        return False
    # One property that was added nearly everywhere is a decision of its own.
    names = {effect.name for effect in group}
    subjects = {effect.holder.subject for effect in group}
    return len(names) > 1 or len(subjects) <= 2 * MANY_TYPES
