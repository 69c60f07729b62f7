"""Has jsonschema-rs judge values against any subschema of some definitions."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jsonschema_rs

from ...documents.json_types import JsonValue
from .definitions import Definitions
from .summaries import BranchSummaries


class _Compiled(NamedTuple):
    node: JsonValue
    """It is held so that no other object can come to have its id."""
    validator: jsonschema_rs.Validator


class CompiledSchemas:
    """Compiles each subschema when it is first needed, and keeps its validator."""

    def __init__(
        self,
        definitions: Mapping[str, JsonValue],
        *,
        assert_formats: bool,
        formats: Mapping[str, Callable[[str], bool]] | None = None,
    ) -> None:
        """`formats` adds checks of formats, or replaces those of jsonschema-rs."""
        self.asserts_formats = assert_formats
        self.definitions = Definitions(definitions)
        self.summaries = BranchSummaries(self.definitions)
        self._formats = dict(formats or {})
        self._compiled: dict[tuple[int, object], _Compiled] = {}

    def accepts(self, node: JsonValue, value: Any) -> bool:
        if isinstance(node, bool):
            return node
        return self.validator(node).is_valid(value)

    def validator(
        self, node: JsonValue, view: Callable[[Any], JsonValue] | None = None
    ) -> jsonschema_rs.Validator:
        """Return the validator of `node`, or of the schema that the function `view` makes of it."""
        key = (id(node), view)
        if key not in self._compiled:
            schema = node
            if view is not None:
                schema = view(node)
            self._compiled[key] = _Compiled(node, self._compile(schema))
        return self._compiled[key].validator

    def _compile(self, node: JsonValue) -> jsonschema_rs.Validator:
        return jsonschema_rs.Draft202012Validator(
            self.definitions.standalone(node),
            validate_formats=self.asserts_formats,
            formats=self._formats,
            offline=True,
            # Messages then say "Input" in place of the value, which may be large or secret.
            mask="Input",
        )
