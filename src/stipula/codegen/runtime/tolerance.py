"""Tells which violations a tolerant reader can live with.

Most of them only show that the other side has a newer contract. The rest are dates, times and the
like in a form that common frameworks send.
"""

from collections.abc import Iterator, Sequence

from ...documents.json_types import JsonObject, JsonValue
from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.summaries import (
    BranchSummary,
    find_meant,
    find_telling_tags,
    is_listed,
    iterate_value_lists,
    kind_of,
)
from ...schema.explaining.violations import Path, Step, Violation, ViolationWalk, Visit
from .natives import NATIVES_BY_FORMAT
from .unknown import Excuse

_KEY_KEYWORDS = ("additionalProperties", "unevaluatedProperties", "propertyNames")
_VALUE_KEYWORDS = ("enum", "const", "variant", "format")

_Attempts = dict[tuple[int, Path], list[Violation]]
"""The violations of each branch that was tried, by the branch's id and the value's path."""


class Novelty(Violation):
    """A violation that a tolerant reader lets pass.

    It is a new property, enum value or variant, a value that has come to fit two variants, or text
    that has its format loosely.
    """

    @property
    def is_value(self) -> bool:
        return self.keyword in _VALUE_KEYWORDS

    @property
    def excuse(self) -> Excuse:
        if self.is_value:
            return Excuse(self.path, "new value")
        return Excuse(self.path, "new key")


def find_tolerantly(compiled: CompiledSchemas, node: JsonValue, value: object) -> list[Violation]:
    """List why `node` rejects `value`. Each reason that a reader can live with is a `Novelty`."""
    return _TolerantWalk(compiled, {}).explain(node, value)


def drop_novelties(violations: list[Violation]) -> list[Violation]:
    return [violation for violation in violations if not isinstance(violation, Novelty)]


class _TolerantWalk(ViolationWalk):
    def __init__(self, compiled: CompiledSchemas, attempts: _Attempts) -> None:
        super().__init__(compiled)
        self._attempts = attempts

    def _examine(self, visit: Visit) -> Iterator[Step]:
        for step in super()._examine(visit):
            if isinstance(step, Violation) and _is_novelty(visit, step):
                yield Novelty(*step)
            else:
                yield step

    def _examine_union(self, visit: Visit, keyword: str) -> Iterator[Step]:
        possible = self._list_possible(visit.node[keyword], visit.value)
        accepting = self._list_accepting(possible, visit.value)
        if not accepting:
            yield from self._examine_nearest(visit, keyword)
        elif len(accepting) > 1 and keyword == "oneOf":
            yield Novelty(*visit.blame(keyword, "Input matches more than one alternative"))

    def _examine_nearest(self, visit: Visit, keyword: str) -> Sequence[Step]:
        """Follow the branch that differs from the value only by novelties, or call it a new one."""
        value = visit.value
        branches = {self._compiled.summaries.of(branch): branch for branch in visit.node[keyword]}
        alike = [summary for summary in branches if summary.has_kind_of(value)]
        meant = find_meant(alike, value)
        new_variant = Novelty(*visit.blame("variant", "Input matches none of the alternatives"))

        tags = find_telling_tags(alike)
        given_tags = [name for name in tags if isinstance(value, dict) and name in value]
        for name in given_tags:
            if isinstance(value[name], str | int) and not is_listed(value[name], tags[name]):
                return [new_variant]

        if len(meant) == 1:
            is_only_one = len(alike) == 1 and not _has_other_tag(meant[0], value)
            if given_tags or is_only_one:
                return [visit.with_node(branches[meant[0]])]

        candidates = list(meant)
        if not given_tags:
            candidates += [summary for summary in alike if summary not in meant]
        for summary in candidates:
            violations = self._try_branch(visit.with_node(branches[summary]))
            if not drop_novelties(violations):
                return violations

        is_untagged_object = isinstance(value, dict) and bool(alike) and not tags
        if is_untagged_object and not any(_is_broken_case(summary, value) for summary in meant):
            return [new_variant]
        return [self._blame_union(visit, keyword)]

    def _try_branch(self, visit: Visit) -> list[Violation]:
        # Without this memory, unions inside each other would take exponential time.
        key = (id(visit.node), visit.path)
        if key not in self._attempts:
            self._attempts[key] = _TolerantWalk(self._compiled, self._attempts).collect(visit)
        return self._attempts[key]


def _is_novelty(visit: Visit, violation: Violation) -> bool:
    if violation.keyword in _KEY_KEYWORDS:
        return True
    if violation.path != visit.path or not isinstance(visit.node, dict):
        return False
    if violation.keyword in ("enum", "const"):
        return _is_new_member(visit.node, visit.value)
    if violation.keyword == "format" and "format" in visit.node:
        return _has_format_loosely(visit.node["format"], visit.value)
    return False


def _is_new_member(node: JsonObject, value: object) -> bool:
    """A value is a new member of an enum only if it has the same type as some old member."""
    if type(value) not in (str, int, float):
        return False
    kinds: set[type] = set()
    for members in iterate_value_lists(node):
        kinds.update(kind_of(member) for member in members)
    return kind_of(value) in kinds


def _has_format_loosely(name: str, text: str) -> bool:
    if name not in NATIVES_BY_FORMAT:
        return False
    try:
        NATIVES_BY_FORMAT[name].read_loosely(text)
    except ValueError:
        return False
    return True


def _has_other_tag(summary: BranchSummary, value: object) -> bool:
    """Tell whether a property that the branch fixes to one value has another in `value`."""
    if not isinstance(value, dict):
        return False
    for name, values in summary.fixed.items():
        if len(values) == 1 and name in value and not is_listed(value[name], values):
            return True
    return False


def _is_broken_case(summary: BranchSummary, value: JsonObject) -> bool:
    """Tell whether an object is a broken case of this branch, rather than a new variant."""
    has_its_keys = summary.required <= value.keys() and summary.count_declared(value) > 0
    return has_its_keys and not _has_other_tag(summary, value)
