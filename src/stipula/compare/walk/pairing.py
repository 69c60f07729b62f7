"""Decides which old branch of a union stands for which new one."""

from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

from stipula.compare.walk.branches import UnionBranch
from stipula.schema.logic.terms import Values

_MOST_COMPARISONS = 40_000
# Among branches that are no objects, having one of these keywords in common shows kinship.
_TELLING_KEYWORDS = frozenset(
    {"pattern", "minimum", "maximum", "minLength", "maxLength", "items", "prefixItems"}
)


class Partners(NamedTuple):
    old: UnionBranch
    new: UnionBranch


class _TagScore(NamedTuple):
    """How well a property tells branches apart. More is better, and the first number leads."""

    tagged_branches: int
    kept_labels: int


def tags_of(branch: UnionBranch) -> dict[str, Values]:
    """Return the properties that have only a few values in this branch, with those values."""
    return branch.flattener.compiler.summaries.of(branch.term).tags


def labels_of(branch: UnionBranch, tag: str | None) -> Values:
    """Return the values that the tag may have in this branch. It may have none."""
    if tag is None:
        return {}
    return tags_of(branch).get(tag, {})


def name_of(branch: UnionBranch) -> str | None:
    """Return the name of the definition to which the branch's last choice refers."""
    if not branch.choices or "$ref" not in branch.choices[-1].keywords:
        return None
    return branch.flattener.compiler.pool.target(branch.choices[-1].keywords["$ref"]).name


def find_tag(old: Sequence[UnionBranch], new: Sequence[UnionBranch]) -> str | None:
    """Return the property whose value tells the most branches apart, in both versions."""
    candidates: dict[str, Values] = {}
    for branch in (*old, *new):
        candidates.update(tags_of(branch))
    scores = {}
    for name in candidates:
        old_tables = [tags_of(branch)[name] for branch in old if name in tags_of(branch)]
        new_tables = [tags_of(branch)[name] for branch in new if name in tags_of(branch)]
        if max(len(old_tables), len(new_tables)) < 2:
            continue
        old_labels = set().union(*old_tables)
        new_labels = set().union(*new_tables)
        are_old_distinct = len(old_labels) == sum(map(len, old_tables))
        are_new_distinct = len(new_labels) == sum(map(len, new_tables))
        if are_old_distinct and are_new_distinct:
            tagged = len(old_tables) + len(new_tables)
            scores[name] = _TagScore(tagged, len(old_labels & new_labels))
    return max(scores, key=scores.__getitem__, default=None)


def pair_branches(
    old: Sequence[UnionBranch], new: Sequence[UnionBranch], tag: str | None
) -> list[Partners]:
    """Pair by tag, then what is the same, then what is alike. By tag, one may pair with several."""
    if len(old) == len(new) == 1:
        return [Partners(old[0], new[0])]
    pairs = _pair_by_tag(old, new, tag)
    pairs += _pair_twins(_unpaired(old, pairs), _unpaired(new, pairs))
    pairs += _pair_by_likeness(_unpaired(old, pairs), _unpaired(new, pairs), tag)
    return pairs


def _pair_by_tag(
    old: Sequence[UnionBranch], new: Sequence[UnionBranch], tag: str | None
) -> list[Partners]:
    bearers = {}
    for branch in new:
        for label in labels_of(branch, tag):
            bearers[label] = branch
    pairs = []
    for branch in old:
        for label in labels_of(branch, tag):
            if label in bearers:
                pairs.append(Partners(branch, bearers[label]))
    return list(dict.fromkeys(pairs))


def _pair_twins(old: list[UnionBranch], new: list[UnionBranch]) -> list[Partners]:
    waiting: dict[Hashable, list[UnionBranch]] = {}
    for branch in new:
        waiting.setdefault((branch.own_term, _features(branch)), []).append(branch)
    pairs = []
    for branch in old:
        twins = waiting.get((branch.own_term, _features(branch)))
        if twins:
            pairs.append(Partners(branch, twins.pop(0)))
    return pairs


def _pair_by_likeness(
    old: list[UnionBranch], new: list[UnionBranch], tag: str | None
) -> list[Partners]:
    """Pair the branches that are most alike. One name counts most, and other tags rule it out."""
    if len(old) * len(new) > _MOST_COMPARISONS:
        return []
    features = {branch: _features(branch) for branch in (*old, *new)}
    are_last = len(old) == len(new) == 1
    scores: dict[Partners, float] = {}
    for before, after in product(old, new):
        shared = features[before] & features[after]
        likeness = len(shared) / (1 + len(features[before] | features[after]))
        if name_of(before) is not None and name_of(before) == name_of(after):
            scores[Partners(before, after)] = 1 + likeness
        elif labels_of(before, tag) and labels_of(after, tag):
            continue  # their tags say that they are different variants
        elif shared or (are_last and not (before.properties and after.properties)):
            scores[Partners(before, after)] = likeness

    pairs = []
    taken: set[UnionBranch] = set()
    for pair in sorted(scores, key=scores.__getitem__, reverse=True):
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
    return pairs


def _unpaired(branches: Sequence[UnionBranch], pairs: list[Partners]) -> list[UnionBranch]:
    paired = set().union(*pairs)
    return [branch for branch in branches if branch not in paired]


def _features(branch: UnionBranch) -> frozenset[Hashable]:
    """Return the names and constraints by which the branch may be known in the other version."""
    compiler = branch.flattener.compiler
    features: set[Hashable] = {*branch.properties, *branch.own_term.conjuncts()}
    features.discard(compiler.terms.kind(branch.term.kinds))
    for part in branch.parts:
        if not branch.properties:
            for keyword in _TELLING_KEYWORDS.intersection(compiler.keywords(part.keywords)):
                features.add(("keyword", keyword))
        if "format" in part.keywords:
            features.add(("format", part.keywords["format"]))
    return frozenset(features)
