"""The one place where jsonschema-rs judges values."""

from collections.abc import Callable, Mapping
from typing import Any

import jsonschema_rs

from .schemas import Definitions, Json


class Gate:
    """Compiles each subschema when it is first needed."""

    def __init__(self, definitions: Mapping[str, Json], *, assert_formats: bool) -> None:
        self.definitions = Definitions(definitions)
        self._options: dict[str, Any] = {
            "validate_formats": assert_formats,
            "offline": True,
            "mask": "Input",
        }
        # Each entry holds its node, so that no other object can come to have the same id.
        self._compiled: dict[tuple[int, object], tuple[Json, jsonschema_rs.Validator]] = {}

    def accepts(self, node: Json, value: Json) -> bool:
        return node if isinstance(node, bool) else self.validator(node).is_valid(value)

    def validator(
        self, node: Json, view: Callable[[Json], Json] | None = None
    ) -> jsonschema_rs.Validator:
        """The validator of `node`, or of the schema that `view` makes of it."""
        key = (id(node), view)
        if key not in self._compiled:
            schema = self.definitions.standalone(view(node) if view else node)
            self._compiled[key] = node, jsonschema_rs.Draft202012Validator(schema, **self._options)
        return self._compiled[key][1]

    def text_validator(self, node: Json) -> jsonschema_rs.JsonTextValidator:
        schema = self.definitions.standalone(node)
        return jsonschema_rs.JsonTextValidator(schema, jsonschema_rs.Draft202012, **self._options)

    def resembles(self, node: Json, value: Json) -> bool:
        """Whether the value's type and tags allow it to be a `node`. Nothing deeper is read."""
        return self.validator(node, self._outline).is_valid(value)

    def may_accept(self, node: Json, value: Json) -> bool:
        """Like `resembles`, and the value also has the keys that `node` requires."""
        return self.resembles(node, value) and self.validator(node, self._keys).is_valid(value)

    def tags(self, branches: list[Json]) -> dict[str, list[Json]]:
        """The properties that every branch limits to listed values, with all of those values."""
        first, *others = fixed = [self._fixed_properties(branch) for branch in branches]
        return {
            name: [value for tags in fixed for value in tags[name]]
            for name in first
            if all(name in tags for tags in others)
        }

    def _outline(self, node: Json, nested_unions: int = 2) -> Json:
        tags = {name: {"enum": values} for name, values in self._fixed_properties(node).items()}
        outline: list[Json] = [{"properties": tags}]
        for part in self.definitions.conjuncts(node):
            if "type" in part:
                outline.append({"type": part["type"]})
            for keyword in part.keys() & {"anyOf", "oneOf"} if nested_unions else ():
                branches = [self._outline(branch, nested_unions - 1) for branch in part[keyword]]
                outline.append({"anyOf": branches})
        return {"allOf": outline}

    def _fixed_properties(self, node: Json) -> dict[str, list[Json]]:
        fixed: dict[str, list[Json]] = {}
        for part in self.definitions.conjuncts(node):
            for name, schema in part.get("properties", {}).items():
                for limit in self.definitions.conjuncts(schema):
                    values = [limit["const"]] if "const" in limit else limit.get("enum")
                    if values and len(values) <= len(fixed.get(name, values)):
                        fixed[name] = values
        return fixed

    def _keys(self, node: Json) -> Json:
        parts = self.definitions.conjuncts(node)
        return {"required": list({name for part in parts for name in part.get("required", ())})}
