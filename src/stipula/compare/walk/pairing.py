"""Decides which old branch of a union stands for which new one."""

from collections.abc import Hashable, Sequence
from itertools import product

from stipula.compare.walk.shapes import Shape
from stipula.schema.logic.terms import Values

_MOST_COMPARISONS = 40_000
_TELLING = {"pattern", "minimum", "maximum", "minLength", "maxLength", "items", "prefixItems"}


def tags_of(shape: Shape) -> dict[str, Values]:
    return shape.shapes.compiler.summaries.of(shape.term).tags


def discriminator(old: Sequence[Shape], new: Sequence[Shape]) -> str | None:
    """The property whose value tells the most branches apart, in both versions."""
    scores: dict[str, tuple[int, int]] = {}
    for name in dict.fromkeys(name for shape in (*old, *new) for name in tags_of(shape)):
        sides = [[tags_of(s)[name] for s in shapes if name in tags_of(s)] for shapes in (old, new)]
        labels = [[label for table in tables for label in table] for tables in sides]
        if max(map(len, sides)) > 1 and all(len(set(some)) == len(some) for some in labels):
            scores[name] = (sum(map(len, sides)), len(set(labels[0]) & set(labels[1])))
    return max(scores, key=scores.__getitem__, default=None)


def pair_shapes(
    old: Sequence[Shape], new: Sequence[Shape], tag: str | None
) -> list[tuple[Shape, Shape]]:
    """By tag, where a branch may have several partners; then by sameness; then by likeness."""
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    labels = {
        shape: tags_of(shape).get(tag, {}) if tag is not None else {} for shape in (*old, *new)
    }
    bearers = {label: shape for shape in new for label in labels[shape]}
    pairs = list(
        dict.fromkeys(
            (one, bearers[label]) for one in old for label in labels[one] if label in bearers
        )
    )
    features = {shape: _features(shape) for shape in labels}
    twins: dict[Hashable, list[Shape]] = {}
    for shape in _unpaired(new, pairs):
        twins.setdefault((shape.own_term, features[shape]), []).append(shape)
    for shape in _unpaired(old, pairs):
        if waiting := twins.get((shape.own_term, features[shape])):
            pairs.append((shape, waiting.pop(0)))
    old, new = _unpaired(old, pairs), _unpaired(new, pairs)
    if len(old) * len(new) > _MOST_COMPARISONS:
        return pairs
    scores = {}
    for one, other in product(old, new):
        is_namesake = name_of(one) is not None and name_of(one) == name_of(other)
        likeness = len(features[one] & features[other]) / (1 + len(features[one] | features[other]))
        is_alone = len(old) == len(new) == 1 and not (one.properties and other.properties)
        if is_namesake or ((likeness or is_alone) and not (labels[one] and labels[other])):
            scores[one, other] = is_namesake + likeness
    taken: set[Shape] = set()
    for pair in sorted(scores, key=scores.__getitem__, reverse=True):
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
    return pairs


def name_of(shape: Shape) -> str | None:
    """That of the definition which its last branch refers to."""
    node = shape.branches[-1].node if shape.branches else None
    if isinstance(node, dict) and "$ref" in node:
        return shape.shapes.compiler.pool.target(node["$ref"]).name
    return None


def _unpaired(shapes: Sequence[Shape], pairs: list[tuple[Shape, Shape]]) -> list[Shape]:
    paired = {shape for pair in pairs for shape in pair}
    return [shape for shape in shapes if shape not in paired]


def _features(shape: Shape) -> frozenset[Hashable]:
    compiler = shape.shapes.compiler
    features: set[Hashable] = {*shape.properties, *shape.own_term.conjuncts()}
    features -= {compiler.terms.kind(shape.term.kinds)}
    for part in shape.parts:
        if not shape.properties:
            features |= {(key,) for key in compiler.keywords(part.node) if key in _TELLING}
        if "format" in part.node:
            features.add(("format", part.node["format"]))
    return frozenset(features)
