"""Which violations only show that the other side has a newer contract."""

from collections.abc import Iterator, Sequence

from ...schema.explaining.compiled import CompiledSchemas
from ...schema.explaining.definitions import Json
from ...schema.explaining.summaries import (
    BranchSummary,
    is_listed,
    kind_of,
    meant_for,
    true_tags,
)
from ...schema.explaining.violations import Path, Violation, ViolationWalk, Visit

_KEY_KEYWORDS = ("additionalProperties", "unevaluatedProperties", "propertyNames")
_VALUE_KEYWORDS = ("enum", "const", "variant")


class Novelty(Violation):
    """A new property, enum value or variant, or a value that has come to fit two variants."""

    @property
    def is_value(self) -> bool:
        return self.keyword in _VALUE_KEYWORDS


def find_tolerantly(compiled: CompiledSchemas, node: Json, value: Json) -> list[Violation]:
    """Why `node` rejects `value`, where each reason that a reader can live with is a `Novelty`."""
    return _TolerantWalk(compiled, {}).explain(node, value)


def hard_violations(violations: list[Violation]) -> list[Violation]:
    return [violation for violation in violations if not isinstance(violation, Novelty)]


class _TolerantWalk(ViolationWalk):
    def __init__(
        self, compiled: CompiledSchemas, tried: dict[tuple[int, Path], list[Violation]]
    ) -> None:
        super().__init__(compiled)
        self._tried = tried

    def _examine(self, visit: Visit) -> Iterator[Visit | Violation]:
        for step in super()._examine(visit):
            is_new = isinstance(step, Violation) and (
                step.keyword in _KEY_KEYWORDS or (step.path == visit.path and _is_new(visit, step))
            )
            yield Novelty(*step) if isinstance(step, Violation) and is_new else step

    def _union(self, visit: Visit, keyword: str) -> Iterator[Visit | Violation]:
        branches, value = visit.node[keyword], visit.value
        accepting = sum(self._compiled.accepts(x, value) for x in self._possible(branches, value))
        if accepting > 1 and keyword == "oneOf":
            yield Novelty(*visit.violation(keyword, "Input matches more than one alternative"))
        elif not accepting:
            yield from self._nearest(visit, keyword)

    def _nearest(self, visit: Visit, keyword: str) -> Sequence[Visit | Violation]:
        """The branch that differs from the value only by novelties, or else a new variant."""
        value = visit.value
        nodes = {self._compiled.summaries.of(branch): branch for branch in visit.node[keyword]}
        alike = [summary for summary in nodes if summary.has_kind_of(value)]
        variant = Novelty(*visit.violation("variant", "Input matches none of the alternatives"))
        meant, tags = meant_for(alike, value), true_tags(alike)
        given = tags.keys() & value.keys() if isinstance(value, dict) else set()
        if any(isinstance(value[x], str | int) and not is_listed(value[x], tags[x]) for x in given):
            return [variant]
        if len(meant) == 1 and (given or (len(alike) == 1 and not _has_other_tag(meant[0], value))):
            return [visit._replace(node=nodes[meant[0]])]
        for summary in meant + [x for x in alike if not given and x not in meant]:
            found = self._try(visit._replace(node=nodes[summary]))
            if not hard_violations(found):
                return found
        if isinstance(value, dict) and alike and not tags and not _is_known(meant, value):
            return [variant]
        return [self._blame(visit, keyword)]

    def _try(self, visit: Visit) -> list[Violation]:
        key = (id(visit.node), visit.path)
        if key not in self._tried:
            self._tried[key] = _TolerantWalk(self._compiled, self._tried).violations(visit)
        return self._tried[key]


def _is_new(visit: Visit, violation: Violation) -> bool:
    """A value is a new member of an enum only if it is of the same type as some old one."""
    if violation.keyword not in ("enum", "const") or violation.keyword not in visit.node:
        return False
    listed = visit.node["enum"] if violation.keyword == "enum" else [visit.node["const"]]
    return type(visit.value) in (str, int, float) and kind_of(visit.value) in map(kind_of, listed)


def _has_other_tag(summary: BranchSummary, value: Json) -> bool:
    return isinstance(value, dict) and any(
        len(values) == 1 and name in value and not is_listed(value[name], values)
        for name, values in summary.fixed.items()
    )


def _is_known(meant: list[BranchSummary], value: dict[str, Json]) -> bool:
    """Whether an object that fits no branch is a broken case of one, rather than a new variant."""
    return any(
        summary.required <= value.keys()
        and not summary.declared.isdisjoint(value)
        and not _has_other_tag(summary, value)
        for summary in meant
    )
