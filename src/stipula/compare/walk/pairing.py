"""Decides which old branch of a union stands for which new one."""

from collections.abc import Hashable, Sequence
from itertools import product

from stipula.compare.walk.branches import UnionBranch
from stipula.schema.logic.terms import Values

_MOST_comparisonS = 40_000
_TELLING = {"pattern", "minimum", "maximum", "minLength", "maxLength", "items", "prefixItems"}


def tags_of(branch: UnionBranch) -> dict[str, Values]:
    return branch.flattener.compiler.summaries.of(branch.term).tags


def discriminator(old: Sequence[UnionBranch], new: Sequence[UnionBranch]) -> str | None:
    """The property whose value tells the most branches apart, in both versions."""
    scores: dict[str, tuple[int, int]] = {}
    for name in dict.fromkeys(name for branch in (*old, *new) for name in tags_of(branch)):
        sides = [
            [tags_of(s)[name] for s in branches if name in tags_of(s)] for branches in (old, new)
        ]
        labels = [[label for table in tables for label in table] for tables in sides]
        if max(map(len, sides)) > 1 and all(len(set(some)) == len(some) for some in labels):
            scores[name] = (sum(map(len, sides)), len(set(labels[0]) & set(labels[1])))
    return max(scores, key=scores.__getitem__, default=None)


def pair_branches(
    old: Sequence[UnionBranch], new: Sequence[UnionBranch], tag: str | None
) -> list[tuple[UnionBranch, UnionBranch]]:
    """By tag, where a branch may have several partners; then by sameness; then by likeness."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    labels = {
        branch: tags_of(branch).get(tag, {}) if tag is not None else {} for branch in (*old, *new)
    }
    bearers = {label: branch for branch in new for label in labels[branch]}
    pairs = list(
        dict.fromkeys(
            (one, bearers[label]) for one in old for label in labels[one] if label in bearers
        )
    )
    features = {branch: _features(branch) for branch in labels}
    twins: dict[Hashable, list[UnionBranch]] = {}
    for branch in _unpaired(new, pairs):
        twins.setdefault((branch.own_term, features[branch]), []).append(branch)
    for branch in _unpaired(old, pairs):
        if waiting := twins.get((branch.own_term, features[branch])):
            pairs.append((branch, waiting.pop(0)))
    old, new = _unpaired(old, pairs), _unpaired(new, pairs)
    if len(old) * len(new) > _MOST_comparisonS:
        return pairs
    scores = {}
    for one, other in product(old, new):
        is_namesake = name_of(one) is not None and name_of(one) == name_of(other)
        likeness = len(features[one] & features[other]) / (1 + len(features[one] | features[other]))
        is_alone = len(old) == len(new) == 1 and not (one.properties and other.properties)
        if is_namesake or ((likeness or is_alone) and not (labels[one] and labels[other])):
            scores[one, other] = is_namesake + likeness
    taken: set[UnionBranch] = set()
    for pair in sorted(scores, key=scores.__getitem__, reverse=True):
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
    return pairs


def name_of(branch: UnionBranch) -> str | None:
    """That of the definition which its last branch refers to."""
    node = branch.choices[-1].node if branch.choices else None
    if isinstance(node, dict) and "$ref" in node:
        return branch.flattener.compiler.pool.target(node["$ref"]).name
    return None


def _unpaired(
    branches: Sequence[UnionBranch], pairs: list[tuple[UnionBranch, UnionBranch]]
) -> list[UnionBranch]:
    paired = {branch for pair in pairs for branch in pair}
    return [branch for branch in branches if branch not in paired]


def _features(branch: UnionBranch) -> frozenset[Hashable]:
    compiler = branch.flattener.compiler
    features: set[Hashable] = {*branch.properties, *branch.own_term.conjuncts()}
    features -= {compiler.terms.kind(branch.term.kinds)}
    for part in branch.parts:
        if not branch.properties:
            features |= {(key,) for key in compiler.keywords(part.node) if key in _TELLING}
        if "format" in part.node:
            features.add(("format", part.node["format"]))
    return frozenset(features)
