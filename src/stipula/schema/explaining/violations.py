"""Finds where a rejected value is wrong, in time that grows linearly with its size.

jsonschema-rs would explain every branch of every union, which is exponential in the depth. This
walk follows only the branch that the value was meant for.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import jsonschema_rs

from ...documents.json_types import JsonArray, JsonObject, JsonValue
from .compiled import CompiledSchemas
from .definitions import UNIONS, is_false
from .summaries import BranchSummary, find_meant, find_shared_tags, is_listed, name_kinds

Path = tuple[str | int, ...]
"""The keys and indexes that lead to a part of a value."""

_MOST_VALUES_SHOWN = 20
# Down to here the check skips valid parts. Below, asking it again and again is quadratic.
_PRUNING_DEPTH = 6
# The walk follows these keywords itself, and leaves all others to jsonschema-rs.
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
    value: Any

    @property
    def pointer(self) -> str:
        """The path as a JSON Pointer."""
        tokens = [str(step).replace("~", "~0").replace("/", "~1") for step in self.path]
        return "".join(f"/{token}" for token in tokens)


class Visit(NamedTuple):
    """A subschema that is yet to be held against the part of a value at `path`."""

    node: Any
    value: Any
    path: Path

    def with_node(self, node: JsonValue) -> "Visit":
        return Visit(node, self.value, self.path)

    def descend(self, node: JsonValue, key: str | int) -> "Visit":
        return Visit(node, self.value[key], (*self.path, key))

    def blame(self, keyword: str, message: str) -> Violation:
        return Violation(self.path, keyword, message, self.value)


Step: TypeAlias = Visit | Violation
"""What looking at one place gives: a violation there, or another place to look at."""


def find_violations(compiled: CompiledSchemas, node: JsonValue, value: object) -> list[Violation]:
    """List why `node` rejects `value`. The list is empty exactly when it accepts the value."""
    return ViolationWalk(compiled).explain(node, value)


class ViolationWalk:
    """One search for the violations of one value."""

    def __init__(self, compiled: CompiledSchemas) -> None:
        self._compiled = compiled
        self._seen: set[tuple[int, Path]] = set()

    def explain(self, node: JsonValue, value: object) -> list[Violation]:
        root = Visit(node, value, ())
        try:
            if self._compiled.accepts(node, value):
                return []
            violations = self.collect(root)
        except UnicodeEncodeError:
            message = "Input holds an unpaired surrogate, and is not text"
            return [Violation((), "json_value", message, None)]
        # The verdict above stands, even if the walk should find no place to blame.
        return violations or [root.blame("schema", "Input does not match the schema")]

    def collect(self, root: Visit) -> list[Violation]:
        """List the violations at and below `root` in the order of the value, each once."""
        found: dict[tuple[Path, str], Violation] = {}
        pending: list[Step] = [root]
        while pending:
            step = pending.pop()
            if isinstance(step, Violation):
                found.setdefault((step.path, step.message), step)
            else:
                pending += reversed(list(self._examine(step)))
        return list(found.values())

    def _examine(self, visit: Visit) -> Iterator[Step]:
        """Yield the violations of this node itself, and the places to look at next."""
        node, value, path = visit
        if node is True or (id(node), path) in self._seen:
            return
        self._seen.add((id(node), path))
        if is_false(node):
            yield visit.blame("false_schema", "No value is allowed here")
            return
        is_cheap = len(path) <= _PRUNING_DEPTH or not isinstance(value, dict | list)
        if is_cheap and self._compiled.accepts(node, value):
            return
        for error in self._compiled.validator(node, _drop_walked_keywords).iter_errors(value):
            yield _describe(visit, error)
        for part in self._list_applied(node, value):
            yield visit.with_node(part)
        for keyword in UNIONS:
            if keyword in node:
                yield from self._examine_union(visit, keyword)
        if isinstance(value, dict):
            yield from self._examine_properties(visit)
        elif isinstance(value, list):
            yield from self._examine_items(visit)

    def _list_applied(self, node: JsonObject, value: object) -> list[JsonValue]:
        """List the subschemas, other than a union's, that `value` itself must also satisfy."""
        applied: list[JsonValue] = []
        if "$ref" in node:
            applied.append(self._compiled.definitions.target(node))
        applied += node.get("allOf", ())
        if "if" in node:
            if self._compiled.accepts(node["if"], value):
                applied += [node["if"], node.get("then", True)]
            else:
                applied.append(node.get("else", True))
        if isinstance(value, dict):
            for name, schema in node.get("dependentSchemas", {}).items():
                if name in value:
                    applied.append(schema)
        return applied

    def _examine_union(self, visit: Visit, keyword: str) -> Iterator[Step]:
        possible = self._list_possible(visit.node[keyword], visit.value)
        culprit = self._blame_union(visit, keyword)
        if len(possible) == 1 and isinstance(culprit, Visit) and culprit.node is possible[0]:
            yield culprit  # The walk finds out. To ask the check first would be quadratic.
            return
        accepting = self._list_accepting(possible, visit.value)
        if not accepting:
            yield culprit
        elif len(accepting) > 1 and keyword == "oneOf":
            yield visit.blame(keyword, "Input matches more than one alternative")

    def _list_possible(self, branches: JsonArray, value: object) -> JsonArray:
        summaries = self._compiled.summaries
        return [branch for branch in branches if summaries.of(branch).may_accept(value)]

    def _list_accepting(self, branches: JsonArray, value: object) -> JsonArray:
        return [branch for branch in branches if self._compiled.accepts(branch, value)]

    def _blame_union(self, visit: Visit, keyword: str) -> Step:
        """Say why no branch accepts the value: by the branch that it was meant for, or its tag."""
        branches = visit.node[keyword]
        summaries = [self._compiled.summaries.of(branch) for branch in branches]
        meant = find_meant(summaries, visit.value)
        if len(meant) == 1:
            return visit.with_node(branches[summaries.index(meant[0])])
        if not meant:
            kinds = name_kinds(summaries)
            if kinds:
                return visit.blame("type", f"Input should be of type {' or '.join(kinds)}")
        wrong_tag = _find_wrong_tag(visit, meant)
        return wrong_tag or visit.blame(keyword, "Input matches none of the alternatives")

    def _examine_properties(self, visit: Visit) -> Iterator[Step]:
        node = visit.node
        unevaluated = node.get("unevaluatedProperties", True)
        evaluators = []
        if unevaluated is not True:
            evaluators = self._list_evaluators(node, visit.value)
        for name in visit.value:
            if not self._compiled.accepts(node.get("propertyNames", True), name):
                path = (*visit.path, name)
                yield Violation(path, "propertyNames", "This key is not allowed", name)
            keyword = "additionalProperties"
            schemas = self._list_property_schemas(node, name)
            if not schemas and not any(self._evaluates_key(part, name) for part in evaluators):
                keyword = "unevaluatedProperties"
                schemas = [unevaluated]
            for schema in schemas:
                inner = visit.descend(schema, name)
                if is_false(schema):
                    yield inner.blame(keyword, "Extra inputs are not permitted")
                else:
                    yield inner

    def _list_property_schemas(self, node: JsonObject, name: str) -> list[JsonValue]:
        schemas = []
        if name in node.get("properties", ()):
            schemas.append(node["properties"][name])
        for pattern, schema in node.get("patternProperties", {}).items():
            if self._compiled.validator(pattern, _make_pattern_schema).is_valid(name):
                schemas.append(schema)
        if not schemas and "additionalProperties" in node:
            schemas.append(node["additionalProperties"])
        return schemas

    def _evaluates_key(self, part: JsonObject, name: str) -> bool:
        return "unevaluatedProperties" in part or bool(self._list_property_schemas(part, name))

    def _examine_items(self, visit: Visit) -> Iterator[Visit]:
        node = visit.node
        prefix = node.get("prefixItems", ())
        evaluators = []
        if "unevaluatedItems" in node:
            evaluators = self._list_evaluators(node, visit.value)
        for index, item in enumerate(visit.value):
            if index < len(prefix):
                yield visit.descend(prefix[index], index)
            elif "items" in node:
                yield visit.descend(node["items"], index)
            elif "unevaluatedItems" in node:
                is_evaluated = self._compiled.accepts(node.get("contains", False), item) or any(
                    self._evaluates_item(part, index, item) for part in evaluators
                )
                if not is_evaluated:
                    yield visit.descend(node["unevaluatedItems"], index)

    def _evaluates_item(self, part: JsonObject, index: int, item: object) -> bool:
        if index < len(part.get("prefixItems", ())):
            return True
        if "items" in part or "unevaluatedItems" in part:
            return True
        return self._compiled.accepts(part.get("contains", False), item)

    def _list_evaluators(self, node: JsonObject, value: object) -> list[JsonObject]:
        """List the subschemas whose keys and items `node` counts as evaluated, if they all hold."""
        found: dict[int, JsonObject] = {}
        pending = [node]
        while pending:
            current = pending.pop()
            parts = self._list_applied(current, value)
            for keyword in UNIONS:
                parts += self._guess_taken_branches(current.get(keyword, []), value)
            for part in parts:
                if isinstance(part, dict) and id(part) not in found:
                    found[id(part)] = part
                    pending.append(part)
        return list(found.values())

    def _guess_taken_branches(self, branches: JsonArray, value: object) -> JsonArray:
        """A branch that fails counts too, or each of its keys would be blamed a second time."""
        possible = self._list_possible(branches, value) or branches
        if len(possible) <= 1:
            return possible
        return self._list_accepting(possible, value) or possible


def _drop_walked_keywords(node: JsonObject) -> JsonObject:
    return {keyword: value for keyword, value in node.items() if keyword not in _WALKED}


def _make_pattern_schema(pattern: str) -> JsonObject:
    return {"pattern": pattern}


def _find_wrong_tag(visit: Visit, meant: list[BranchSummary]) -> Violation | None:
    value = visit.value
    if not isinstance(value, dict):
        return None
    for name, values in find_shared_tags(meant).items():
        path = (*visit.path, name)
        if name in value and not is_listed(value[name], values):
            return Violation(path, "enum", _describe_choice(values), value[name])
        if name not in value and all(name in summary.required for summary in meant):
            return Violation(path, "required", "Field required", value)
    return None


def _describe(visit: Visit, error: jsonschema_rs.ValidationError) -> Violation:
    path = (*visit.path, *error.instance_path)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return Violation((*path, error.kind.property), "required", "Field required", visit.value)
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Enum):
        return Violation(path, "enum", _describe_choice(error.kind.options), visit.value)
    return Violation(path, error.kind.name, error.message, visit.value)


def _describe_choice(values: JsonArray) -> str:
    texts = [json.dumps(value, ensure_ascii=False) for value in values]
    shown = list(dict.fromkeys(texts))
    if len(shown) > _MOST_VALUES_SHOWN:
        shown = [*shown[:_MOST_VALUES_SHOWN], "..."]
    return f"Input should be one of {', '.join(shown)}"
