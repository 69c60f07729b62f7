"""Where a rejected value is wrong, in time that grows linearly with its size.

jsonschema-rs would explain every branch of every union, which is exponential in the depth. This
walk follows only the branch that the value was meant for.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import jsonschema_rs

from .compiled import CompiledSchemas
from .definitions import Json, is_false
from .summaries import is_listed, kind_names, meant_for, tags_of

Path = tuple[str | int, ...]

_MOST_VALUES_SHOWN = 20
# Down to here the check skips valid parts. Below, asking it again and again is quadratic.
_PRUNING_DEPTH = 6
_WALKED = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "prefixItems"}
    | {"items", "properties", "patternProperties", "additionalProperties"}
    | {"propertyNames", "unevaluatedProperties", "unevaluatedItems"}
)


class Violation(NamedTuple):
    """One reason why a value is invalid. For a missing key, `path` ends in that key."""

    path: Path
    keyword: str
    message: str
    value: Json

    @property
    def pointer(self) -> str:
        return "".join("/" + str(x).replace("~", "~0").replace("/", "~1") for x in self.path)


class Visit(NamedTuple):
    node: Json
    value: Json
    path: Path

    def into(self, node: Json, key: str | int) -> "Visit":
        return Visit(node, self.value[key], (*self.path, key))

    def violation(self, keyword: str, message: str) -> Violation:
        return Violation(self.path, keyword, message, self.value)


def find_violations(compiled: CompiledSchemas, node: Json, value: Json) -> list[Violation]:
    """Why `node` rejects `value`. The list is empty exactly when the check accepts it."""
    return ViolationWalk(compiled).explain(node, value)


def _own_keywords(node: Json) -> Json:
    return {keyword: value for keyword, value in node.items() if keyword not in _WALKED}


def _as_pattern(pattern: str) -> Json:
    return {"pattern": pattern}


class ViolationWalk:
    def __init__(self, compiled: CompiledSchemas) -> None:
        self._compiled = compiled
        self._seen: set[tuple[int, Path]] = set()

    def explain(self, node: Json, value: Json) -> list[Violation]:
        try:
            if self._compiled.accepts(node, value):
                return []
            root = Visit(node, value, ())
            unplaced = root.violation("schema", "Input does not match the schema")
            return self.violations(root) or [unplaced]
        except UnicodeEncodeError:
            message = "Input holds an unpaired surrogate, and is not text"
            return [Violation((), "json_value", message, None)]

    def violations(self, root: Visit) -> list[Violation]:
        found: dict[tuple[Path, str], Violation] = {}
        pending: list[Visit | Violation] = [root]
        while pending:
            step = pending.pop()
            if isinstance(step, Violation):
                found.setdefault((step.path, step.message), step)
            else:
                pending += reversed(list(self._examine(step)))
        return list(found.values())

    def _examine(self, visit: Visit) -> Iterator[Visit | Violation]:
        """The violations of this node itself, and the places to look next."""
        node, value, path = visit
        if node is True or (id(node), path) in self._seen:
            return
        self._seen.add((id(node), path))
        if is_false(node):
            yield visit.violation("false_schema", "No value is allowed here")
            return
        is_cheap = len(path) <= _PRUNING_DEPTH or not isinstance(value, dict | list)
        if is_cheap and self._compiled.accepts(node, value):
            return
        for error in self._compiled.validator(node, _own_keywords).iter_errors(value):
            yield _described(visit, error)
        yield from (visit._replace(node=part) for part in self._applied(node, value))
        for keyword in ("anyOf", "oneOf"):
            if keyword in node:
                yield from self._union(visit, keyword)
        if isinstance(value, dict):
            yield from self._properties(visit)
        elif isinstance(value, list):
            yield from self._items(visit)

    def _applied(self, node: Json, value: Json) -> Iterator[Json]:
        """The subschemas, other than a union's, that `value` itself must also satisfy."""
        if "$ref" in node:
            yield self._compiled.definitions.target(node)
        yield from node.get("allOf", ())
        if "if" in node and self._compiled.accepts(node["if"], value):
            yield from (node["if"], node.get("then", True))
        elif "if" in node:
            yield node.get("else", True)
        if isinstance(value, dict):
            dependents = node.get("dependentSchemas", {})
            yield from (schema for name, schema in dependents.items() if name in value)

    def _union(self, visit: Visit, keyword: str) -> Iterator[Visit | Violation]:
        branches, value = visit.node[keyword], visit.value
        possible, blame = self._possible(branches, value), self._blame(visit, keyword)
        if len(possible) == 1 and isinstance(blame, Visit) and blame.node is possible[0]:
            yield blame  # the walk finds out; to ask the check first would be quadratic
            return
        accepting = sum(self._compiled.accepts(branch, value) for branch in possible)
        if accepting == 0:
            yield blame
        elif accepting > 1 and keyword == "oneOf":
            yield visit.violation(keyword, "Input matches more than one alternative")

    def _possible(self, branches: list[Json], value: Json) -> list[Json]:
        return [
            branch for branch in branches if self._compiled.summaries.of(branch).may_accept(value)
        ]

    def _blame(self, visit: Visit, keyword: str) -> Visit | Violation:
        """If no branch accepts the value: the one that it was meant for, or else its wrong tag."""
        branches, value = visit.node[keyword], visit.value
        summaries = [self._compiled.summaries.of(branch) for branch in branches]
        meant = meant_for(summaries, value)
        if not meant and (kinds := kind_names(summaries)):
            return visit.violation("type", f"Input should be of type {' or '.join(kinds)}")
        if len(meant) == 1:
            return visit._replace(node=branches[summaries.index(meant[0])])
        for name, values in tags_of(meant).items() if isinstance(value, dict) else ():
            path = (*visit.path, name)
            if name in value and not is_listed(value[name], values):
                return Violation(path, "enum", _should_be(values), value[name])
            if name not in value and all(name in summary.required for summary in meant):
                return Violation(path, "required", "Field required", value)
        return visit.violation(keyword, "Input matches none of the alternatives")

    def _properties(self, visit: Visit) -> Iterator[Visit | Violation]:
        node = visit.node
        unevaluated = node.get("unevaluatedProperties", True)
        evaluators = [] if unevaluated is True else self._evaluators(node, visit.value)
        for name in visit.value:
            if not self._compiled.accepts(node.get("propertyNames", True), name):
                yield Violation(
                    (*visit.path, name), "propertyNames", "This key is not allowed", name
                )
            schemas = self._schemas_for(node, name)
            if not schemas and not any(
                self._schemas_for(part, name) or "unevaluatedProperties" in part
                for part in evaluators
            ):
                schemas = [unevaluated]
            for schema in schemas:
                inner = visit.into(schema, name)
                is_rest = schema is unevaluated
                keyword = "unevaluatedProperties" if is_rest else "additionalProperties"
                forbidden = inner.violation(keyword, "Extra inputs are not permitted")
                yield forbidden if is_false(schema) else inner

    def _schemas_for(self, node: Json, name: str) -> list[Json]:
        schemas = [node["properties"][name]] if name in node.get("properties", ()) else []
        for pattern, schema in node.get("patternProperties", {}).items():
            if self._compiled.validator(pattern, _as_pattern).is_valid(name):
                schemas.append(schema)
        if not schemas and "additionalProperties" in node:
            return [node["additionalProperties"]]
        return schemas

    def _items(self, visit: Visit) -> Iterator[Visit]:
        node, value, _ = visit
        prefix = node.get("prefixItems", ())
        evaluators = [node, *self._evaluators(node, value)] if "unevaluatedItems" in node else []
        for index, item in enumerate(value):
            if index < len(prefix):
                yield visit.into(prefix[index], index)
            elif "items" in node:
                yield visit.into(node["items"], index)
            elif evaluators and not any(
                index < len(part.get("prefixItems", ()))
                or "items" in part
                or ("unevaluatedItems" in part and part is not node)
                or self._compiled.accepts(part.get("contains", False), item)
                for part in evaluators
            ):
                yield visit.into(node["unevaluatedItems"], index)

    def _evaluators(self, node: Json, value: Json) -> list[Json]:
        """The subschemas whose keys and items `node` counts as evaluated, or would if all held."""
        found: dict[int, Json] = {}
        pending = [node]
        while pending:
            current = pending.pop()
            parts = list(self._applied(current, value))
            for keyword in ("anyOf", "oneOf"):
                branches = current.get(keyword, [])
                meant = self._possible(branches, value) or branches
                accepting = [
                    x for x in meant if len(meant) > 1 and self._compiled.accepts(x, value)
                ]
                parts += accepting or meant
            fresh = {id(x): x for x in parts if isinstance(x, dict) and id(x) not in found}
            found |= fresh
            pending += fresh.values()
        return list(found.values())


def _described(visit: Visit, error: jsonschema_rs.ValidationError) -> Violation:
    path = (*visit.path, *error.instance_path)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return Violation((*path, error.kind.property), "required", "Field required", visit.value)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Enum):
        return Violation(path, "enum", _should_be(error.kind.options), visit.value)
    return Violation(path, error.kind.name, error.message, visit.value)


def _should_be(values: list[Json]) -> str:
    shown = list(dict.fromkeys(json.dumps(value, ensure_ascii=False) for value in values))
    if len(shown) > _MOST_VALUES_SHOWN:
        shown[_MOST_VALUES_SHOWN:] = ["..."]
    return f"Input should be one of {', '.join(shown)}"
