"""Where a rejected value is wrong, in time that grows linearly with its size.

jsonschema-rs would explain every branch of every union, which is exponential in the depth. This
walk follows only the branch that the value was meant for.
"""

import json
from collections.abc import Iterator
from typing import NamedTuple

import jsonschema_rs

from .gate import Gate
from .outlines import is_listed, kind_names, meant_for, tags_of
from .schemas import Json, is_false

Path = tuple[str | int, ...]

_MOST_VALUES_SHOWN = 20
# Down to here the compiled gate skips valid parts. Below, asking it again and again is quadratic.
_PRUNING_DEPTH = 6
_WALKED = frozenset(
    {"$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas", "prefixItems"}
    | {"items", "properties", "patternProperties", "additionalProperties"}
    | {"propertyNames", "unevaluatedProperties", "unevaluatedItems"}
)


class Fault(NamedTuple):
    path: Path
    kind: str
    """`missing`, `extra_forbidden`, or the keyword that failed."""
    message: str
    value: Json


class _Visit(NamedTuple):
    node: Json
    value: Json
    path: Path

    def into(self, node: Json, key: str | int) -> "_Visit":
        return _Visit(node, self.value[key], (*self.path, key))

    def fault(self, kind: str, message: str) -> Fault:
        return Fault(self.path, kind, message, self.value)


def find_faults(gate: Gate, node: Json, value: Json) -> list[Fault]:
    """Why `node` rejects `value`. The list is empty exactly when the gate accepts it."""
    try:
        if gate.accepts(node, value):
            return []
        root = _Visit(node, value, ())
        return _Walk(gate).faults(root) or [root.fault("schema", "Input does not match the schema")]
    except UnicodeEncodeError:
        return [Fault((), "json_value", "Input holds an unpaired surrogate, and is not text", None)]


def _own_keywords(node: Json) -> Json:
    return {keyword: value for keyword, value in node.items() if keyword not in _WALKED}


def _as_pattern(pattern: str) -> Json:
    return {"pattern": pattern}


class _Walk:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._seen: set[tuple[int, Path]] = set()

    def faults(self, root: _Visit) -> list[Fault]:
        found: dict[tuple[Path, str], Fault] = {}
        pending: list[_Visit | Fault] = [root]
        while pending:
            step = pending.pop()
            if isinstance(step, Fault):
                found.setdefault((step.path, step.message), step)
            else:
                pending += reversed(list(self._examine(step)))
        return list(found.values())

    def _examine(self, visit: _Visit) -> Iterator[_Visit | Fault]:
        """The faults of this node itself, and the places to look next."""
        node, value, path = visit
        if node is True or (id(node), path) in self._seen:
            return
        self._seen.add((id(node), path))
        if is_false(node):
            yield visit.fault("false_schema", "No value is allowed here")
            return
        is_cheap = len(path) <= _PRUNING_DEPTH or not isinstance(value, dict | list)
        if is_cheap and self._gate.accepts(node, value):
            return
        for error in self._gate.validator(node, _own_keywords).iter_errors(value):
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
            yield self._gate.definitions.target(node)
        yield from node.get("allOf", ())
        if "if" in node and self._gate.accepts(node["if"], value):
            yield from (node["if"], node.get("then", True))
        elif "if" in node:
            yield node.get("else", True)
        if isinstance(value, dict):
            dependents = node.get("dependentSchemas", {})
            yield from (schema for name, schema in dependents.items() if name in value)

    def _union(self, visit: _Visit, keyword: str) -> Iterator[_Visit | Fault]:
        branches, value = visit.node[keyword], visit.value
        possible, blame = self._possible(branches, value), self._blame(visit, keyword)
        if len(possible) == 1 and isinstance(blame, _Visit) and blame.node is possible[0]:
            yield blame  # the walk finds out; to ask the gate first would be quadratic
            return
        accepting = sum(self._gate.accepts(branch, value) for branch in possible)
        if accepting == 0:
            yield blame
        elif accepting > 1 and keyword == "oneOf":
            yield visit.fault(keyword, "Input matches more than one alternative")

    def _possible(self, branches: list[Json], value: Json) -> list[Json]:
        return [branch for branch in branches if self._gate.outlines.of(branch).may_accept(value)]

    def _blame(self, visit: _Visit, keyword: str) -> _Visit | Fault:
        """If no branch accepts the value: the one that it was meant for, or else its wrong tag."""
        branches, value = visit.node[keyword], visit.value
        outlines = [self._gate.outlines.of(branch) for branch in branches]
        meant = meant_for(outlines, value)
        if not meant and (kinds := kind_names(outlines)):
            return visit.fault("type", f"Input should be of type {' or '.join(kinds)}")
        if len(meant) == 1:
            return visit._replace(node=branches[outlines.index(meant[0])])
        for name, values in tags_of(meant).items() if isinstance(value, dict) else ():
            path = (*visit.path, name)
            if name in value and not is_listed(value[name], values):
                return Fault(path, "enum", _should_be(values), value[name])
            if name not in value and all(name in outline.required for outline in meant):
                return Fault(path, "missing", "Field required", value)
        return visit.fault(keyword, "Input matches none of the alternatives")

    def _properties(self, visit: _Visit) -> Iterator[_Visit | Fault]:
        node = visit.node
        unevaluated = node.get("unevaluatedProperties", True)
        evaluators = [] if unevaluated is True else self._evaluators(node, visit.value)
        for name in visit.value:
            if not self._gate.accepts(node.get("propertyNames", True), name):
                yield Fault((*visit.path, name), "propertyNames", "This key is not allowed", name)
            schemas = self._schemas_for(node, name)
            if not schemas and not any(
                self._schemas_for(part, name) or "unevaluatedProperties" in part
                for part in evaluators
            ):
                schemas = [unevaluated]
            for schema in schemas:
                inner = visit.into(schema, name)
                forbidden = inner.fault("extra_forbidden", "Extra inputs are not permitted")
                yield forbidden if is_false(schema) else inner

    def _schemas_for(self, node: Json, name: str) -> list[Json]:
        schemas = [node["properties"][name]] if name in node.get("properties", ()) else []
        for pattern, schema in node.get("patternProperties", {}).items():
            if self._gate.validator(pattern, _as_pattern).is_valid(name):
                schemas.append(schema)
        if not schemas and "additionalProperties" in node:
            return [node["additionalProperties"]]
        return schemas

    def _items(self, visit: _Visit) -> Iterator[_Visit]:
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
                or self._gate.accepts(part.get("contains", False), item)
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
                accepting = [x for x in meant if len(meant) > 1 and self._gate.accepts(x, value)]
                parts += accepting or meant
            fresh = {id(x): x for x in parts if isinstance(x, dict) and id(x) not in found}
            found |= fresh
            pending += fresh.values()
        return list(found.values())


def _described(visit: _Visit, error: jsonschema_rs.ValidationError) -> Fault:
    path = (*visit.path, *error.instance_path)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return Fault((*path, error.kind.property), "missing", "Field required", visit.value)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Enum):
        return Fault(path, "enum", _should_be(error.kind.options), visit.value)
    return Fault(path, error.kind.name, error.message, visit.value)


def _should_be(values: list[Json]) -> str:
    shown = list(dict.fromkeys(json.dumps(value, ensure_ascii=False) for value in values))
    if len(shown) > _MOST_VALUES_SHOWN:
        shown[_MOST_VALUES_SHOWN:] = ["..."]
    return f"Input should be one of {', '.join(shown)}"
